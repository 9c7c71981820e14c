import { expect, test } from "vitest";
import { foldCost, outcomesOf, strategies, survival } from "../report/results.testkit.js";
import { changeOf, rivalsOf } from "./change.js";

const run = (letters, changes = {}, fold = {}) => survival(outcomesOf([letters]), changes, fold);

test("only results that scored the same conversations, and differ, are rivals", () => {
  expect(rivalsOf(run("kk"), run("kl"))).toEqual({ baseline: run("kk"), candidate: run("kl") });
  expect(rivalsOf(run("kk"), run("kl", { seed: 2 }))).toBeUndefined();
  expect(rivalsOf(run("kk"), run("kl", { arms: [] }))).toBeUndefined();
  expect(rivalsOf(run("kk", { arms: [] }), run("kl"))).toBeUndefined();
  const simulated = (summary) => run("k", { evidence: "simulated" }, { summary });
  expect(rivalsOf(simulated("Old."), simulated("New."))).toBeUndefined();
});

test("figures are paired by name, and only summaries that differ get a diff", () => {
  const later = run("kl", { evidence: "live" });
  later.presentation.summaries[1].text = "New.";
  const { evidence, figures, summaries } = changeOf(run("kk"), later, null);
  expect(evidence).toEqual({ before: "recorded", after: "live" });
  for (const { name, before, after } of figures) expect([before.name, after.name]).toEqual([name, name]);
  expect(summaries).toEqual([{ label: "incremental, trial 1, fold 2", diff: expect.stringContaining("+New.") }]);
  expect(changeOf(foldCost(), foldCost(), null).facts).toEqual([]);
});

test("compactors that stand side by side each list their own lost facts", () => {
  const [first, second, third] = strategies().strategies;
  const before = strategies({ strategies: [first, second] });
  const after = strategies({ strategies: [first, { ...second, outcomes: third.outcomes }, third] });
  expect(changeOf(before, after, null).facts).toMatchObject([
    { strategy: "single-shot", lost: [], gained: [] },
    { strategy: "parallel-stitch", lost: [{ probe: "probe-1" }], gained: [] },
    { strategy: "truncate", lost: [], gained: [] },
  ]);
});

import { expect, test } from "vitest";
import { foldRow, outcomesOf, spend, survival } from "../report/results.testkit.js";
import { formatPoints } from "./arm.js";
import { compareSurvival } from "./compare.js";

const trialsOf = (letters, changes = {}, fold = {}) => survival(outcomesOf(letters), changes, fold);
const run = (letters, trials = 6, changes = {}, fold = {}) => trialsOf(Array(trials).fill(letters), changes, fold);
const withArms = (...results) =>
  survival([], { arms: results.map(({ arms: [arm] }, at) => ({ ...arm, arm: `arm-${at}` })) });
/** Each probe is a class of its own. One string stands for six trials. */
const classed = (...trials) =>
  survival(
    outcomesOf(trials.length > 1 ? trials : Array(6).fill(trials[0])).map((one) => ({ ...one, class: one.probe })),
  );
const reasonOf = (...given) => compareSurvival(...given).reason;
const MIXED = ["kkkk", "kkll", "kkkl", "kkkk", "kkll", "kkkl"];

test("a share is given in points", () => {
  expect([0.01, -0.01, 0.125].map(formatPoints)).toEqual(["1 point", "-1 point", "12.5 points"]);
});

test("a verdict gives its loss, its margin, its p-value and the counts behind it", () => {
  expect(reasonOf(run("kl"), run("kk"))).toMatch(
    /^The new compactor kept 6 of 12 facts, and the old one 12\. The share of facts kept fell by 50 points, past the margin of 10 points \(p = 0\.016\)\. Facts were lost in user-constraint\.$/,
  );
  expect(reasonOf(run("kl", 10), run("kk", 10), { margin: 0.6, critical: ["user-constraint"] })).toContain(
    "user-constraint fell by 50 points, with no margin (p < 0.001).",
  );
  expect(reasonOf(run("kl"), run("kl"))).toMatch(
    /^The new compactor [^.]*\. No worse within 10 points \(p = 0\.016\)\.$/,
  );
});

test("a verdict says why its counts differ from each run's own", () => {
  const late = (letters) => survival(outcomesOf(Array(6).fill(letters)).map((one) => ({ ...one, late: true })));
  expect(reasonOf(late("klt"), late("kkt"))).toMatch(/6 of 12 facts.*leave out 6 facts that both runs still hold/);
  expect(reasonOf(run("klt"), run("kkt"))).not.toContain("leave out");
  expect(reasonOf(run("llu"), run("kkk"))).toMatch(/0 of 12 facts.*fell by at least 66\.7 points/);
});

test("a comparison records what it was asked, and of which runs", () => {
  const candidate = run("kk", 6, { compactor: "new", evidence: "live" });
  const asked = { classes: ["user-constraint", "user-constraint"], critical: ["user-constraint"] };
  expect(compareSurvival(candidate, run("kk"), asked)).toMatchObject({
    ...asked,
    compactor: { candidate: "new", baseline: "rolling" },
    evidence: { candidate: "live", baseline: "recorded" },
  });
  const plain = compareSurvival(candidate, run("kk"));
  for (const field of ["classes", "critical", "together"]) expect(plain).not.toHaveProperty(field);
  expect(() => compareSurvival(candidate, candidate, { margin: 1 })).toThrow("such as 0.1 for ten points");
});

test("only probes that both sides answered are in the rates, and the others are counted", () => {
  expect(compareSurvival(run("kuttlk"), run("kkkluk")).arms[0]).toMatchObject({
    kept: { candidate: { hits: 24, total: 24 }, baseline: { hits: 18, total: 24 } },
    difference: 0.25,
    unanswered: { candidate: 6, baseline: 6 },
    inTail: { candidate: 12, baseline: 0 },
    lost: [],
  });
  expect(compareSurvival(run("kuu"), run("kkk")).arms[0].unanswered).toEqual({ candidate: 12, baseline: 0 });
  expect(compareSurvival(run("uu"), run("kk")).arms[0]).toMatchObject({
    difference: null,
    pNoWorse: 1,
    reason:
      "The unscored facts and failed compactions could tip the result either way, so more trials would not settle it.",
  });
});

test("a probe that one run lacks, or that its controls rule out, is not paired", () => {
  for (const baseline of ["c", "g"])
    expect(reasonOf(run("kk"), run(baseline))).toContain("No fact was scored in both runs.");
});

test("a pass needs every asked class, and no class that could be lost", () => {
  expect(reasonOf(classed("kcc"), classed("kcc"), { critical: ["probe-1", "probe-2"] })).toContain(
    "No fact of probe-1, probe-2 was scored in both runs.",
  );
  const rest = "k".repeat(19);
  expect(compareSurvival(classed(`u${rest}`), classed(`k${rest}`)).verdict).toBe("inconclusive");
  expect(reasonOf(classed("ll"), classed("kk"))).toContain("Facts were lost in probe-0, probe-1.");
});

test("an open verdict says what the trials could not tell, and what would", () => {
  expect(reasonOf(trialsOf(MIXED.slice(1)), run("kkkl", 5))).toContain(
    "5 paired trials cannot tell whether the loss is within 10 points. About ",
  );
  const suspect = compareSurvival(trialsOf(["kl", "kl", "kk"]), run("kk", 3));
  expect(suspect.reason).toContain(
    "3 paired trials cannot tell whether it is by chance that the share of facts kept fell by 33.3",
  );
  // The variance is (1/6 + 1/16) / 2, so (2.326 + 0.842)² × 0.1146 × 3² + 2.326² / 2 is just over 13.
  expect(suspect.arms[0].settle.trials).toBe(14);
  expect(reasonOf(run("kkkl"), run("kkkk"), { margin: 0.25 })).toContain("too close to the margin");
  const unpriced = compareSurvival(trialsOf(MIXED, { spend: spend({ costUsd: null }) }), run("kkkl"));
  expect(unpriced).toMatchObject({
    reason: expect.stringContaining("at an unknown cost"),
    arms: [{ settle: { costUsd: null } }],
  });
});

test("trials without a paired probe raise the number that would settle it", () => {
  const { reason, arms } = compareSurvival(trialsOf([...MIXED, ...Array(8).fill("cccc")]), run("kkkl", 12));
  expect(reason).toContain("6 paired trials, of the 12 that ran, cannot tell");
  expect(arms[0].settle.trials).toBe(2 * 41);
});

test("arms are paired by name, and judged alone and together", () => {
  const { together, arms } = compareSurvival(withArms(run("kk"), run("kl"), run("kk")), withArms(run("kk"), run("kl")));
  expect(arms.map(({ difference }) => difference)).toEqual([0, 0]);
  expect(together.kept.candidate).toMatchObject({ hits: 18, total: 24 });
  const three = (letters) => withArms(run(letters), run(letters), run(letters));
  expect(reasonOf(three("kl"), three("kk"))).toMatch(
    /^Over the 3 ways of compacting together: .* The share of facts kept fell/,
  );
  const second = compareSurvival(withArms(run("kk"), run("ll")), withArms(run("kk"), run("kk")));
  expect(second.arms.map(({ verdict }) => verdict)).toEqual(["pass", "fail"]);
});

test("being one of several comparisons weakens the evidence for a loss", () => {
  expect(compareSurvival(run("ll"), run("kk"), { comparisons: 2 }).arms[0].pWorse).toBe(2 / 64);
});

test("one fold that fell short is enough to flatter a trial", () => {
  const [arm] = run("kk").arms;
  const trials = arm.trials.map(({ trial }) => ({ trial, folds: [foldRow(1), foldRow(2, { outcome: "failed" })] }));
  expect(compareSurvival(survival([], { arms: [{ ...arm, trials }] }), run("kk")).verdict).toBe("inconclusive");
});

test("a simulated run is not paired with a real one", () => {
  expect(reasonOf(run("kk", 6, { evidence: "simulated", seed: 2 }), run("kk"))).toContain(
    "seed (1 against 2) and evidence (recorded against simulated)",
  );
});

test("a probe that only the baseline left open may be one that the candidate lost", () => {
  expect(compareSurvival(run("kl"), run("ku")).arms[0].pNoWorse).toBe(1);
  const rest = "k".repeat(19);
  expect(compareSurvival(classed(`l${rest}`), classed(`u${rest}`)).verdict).toBe("inconclusive");
});

test("a doubt about one class counts only the trials that asked about it", () => {
  expect(
    reasonOf(classed("lk", "lk", "ck"), classed("kk", "kk", "kk"), { margin: 0.5, critical: ["probe-0"] }),
  ).toContain("2 paired trials, of the 3 that ran,");
});

test("the order of the trials does not move a sampled p-value", () => {
  const letters = Array.from({ length: 20 }, (_, trial) => MIXED[trial % 6]);
  const pOf = (outcomes) => compareSurvival(survival(outcomes), run("kkkl", 20)).arms[0].pNoWorse;
  expect(pOf(outcomesOf(letters).reverse())).toBe(pOf(outcomesOf(letters)));
});

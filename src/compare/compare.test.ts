import { expect, test } from "vitest";
import { InputError } from "../errors.js";
import { outcome, outcomesOf, survival } from "../report/results.testkit.js";
import { compareSurvival } from "./compare.js";

const run = (letters, trials = 6, changes = {}, fold = {}) =>
  survival(outcomesOf(Array(trials).fill(letters)), changes, fold);

test("equal compactors pass from five trials, and never with fewer", () => {
  expect(compareSurvival(run("kkkl", 5), run("kkkl", 5))).toMatchObject({
    verdict: "pass",
    arms: [{ pNoWorse: 1 / 32 }],
  });
  const few = compareSurvival(run("kkkk", 4), run("llll", 4));
  expect(few.verdict).toBe("inconclusive");
  expect(few.reason).toContain("Fewer than 5 trials never can");
});

test("a loss fails and names its facts, and a gain is called better", () => {
  const worse = compareSurvival(run("klll"), run("kkkl"));
  expect(worse).toMatchObject({ verdict: "fail", arms: [{ difference: -0.5, gained: [] }] });
  expect(worse.arms[0].lost).toHaveLength(12);
  expect(worse.reason).toContain("Facts were lost in user-constraint");
  expect(compareSurvival(run("kkkl"), run("klll")).reason).toContain("Better");
});

test("the margin decides what loss is tolerated", () => {
  const verdictAt = (margin) => compareSurvival(run("kkkl"), run("kkkk"), { margin }).verdict;
  expect([0.2, 0.25, 0.3].map(verdictAt)).toEqual(["fail", "inconclusive", "pass"]);
  expect(() => verdictAt(10)).toThrow(InputError);
});

test("an inconclusive says how many trials and dollars would settle it", () => {
  const mixed = survival(outcomesOf(["kkkk", "kkll", "kkkl", "kkkk", "kkll", "kkkl"]));
  const { verdict, reason, arms } = compareSurvival(mixed, run("kkkl"));
  const { trials, costUsd } = arms[0].settle;
  expect(verdict).toBe("inconclusive");
  // A deviation of 25 points, 10 from the margin: (1.645 + 0.842)² × 0.25² / 0.1² + 1.645² / 2 is just over 40.
  expect(trials).toBe(41);
  expect(costUsd).toBeCloseTo(41 * 2 * 0.1);
  expect(reason).toContain("About 41 trials would settle it, at about $8.20");
});

test("several comparisons need more trials, and two arms do not", () => {
  expect(compareSurvival(run("kk"), run("kk"), { comparisons: 4 }).verdict).toBe("inconclusive");
  expect(compareSurvival(run("kk", 7), run("kk", 7), { comparisons: 4 }).verdict).toBe("pass");
  const one = run("kk", 5);
  const two = survival([], { arms: [...one.arms, { ...one.arms[0], arm: "full" }] });
  expect(compareSurvival(two, two)).toMatchObject({ verdict: "pass", together: { arm: "both arms" } });
});

test("a longer tail is scored on the same facts as its rival", () => {
  // On its folded probes alone the candidate would show 0% against 50%.
  expect(compareSurvival(run("ttll"), run("kkll"))).toMatchObject({ verdict: "pass", arms: [{ difference: 0 }] });
  // Leaving out what the baseline holds in its tail would hide this loss.
  expect(compareSurvival(run("kkll"), run("kktt")).verdict).toBe("fail");
});

test("facts in both tails do not dilute a loss", () => {
  expect(compareSurvival(run(`l${"t".repeat(19)}`), run(`k${"t".repeat(19)}`)).verdict).toBe("fail");
});

test("unanswered probes neither flatter nor wrong either side", () => {
  const silent = compareSurvival(run("kkuu"), run("kkkk"));
  expect(silent).toMatchObject({ verdict: "inconclusive", arms: [{ unanswered: { candidate: 12 }, settle: null }] });
  expect(compareSurvival(run("kkll"), run("kkuu")).verdict).toBe("inconclusive");
  expect(compareSurvival(run("kkuu"), run("kkll")).verdict).toBe("pass");
  expect(compareSurvival(run("lllu"), run("kkkk")).verdict).toBe("fail");
});

test("a probe that either run's controls rule out is left out of both", () => {
  const { arms } = compareSurvival(run("klgk"), run("kckk"));
  expect(arms[0].kept).toMatchObject({ candidate: { hits: 12, total: 12 }, baseline: { hits: 12, total: 12 } });
});

test("only the last fold counts", () => {
  const early = outcomesOf(Array(6).fill("ll")).map((asked) => ({ ...asked, fold: 1 }));
  expect(compareSurvival(survival([...run("kk").arms[0].outcomes, ...early]), run("kk")).verdict).toBe("pass");
});

test("a side whose folds failed cannot win by keeping everything", () => {
  const stuck = run("tttt", 6, {}, { outcome: "failed" });
  expect(compareSurvival(stuck, run("kkll"))).toMatchObject({
    verdict: "inconclusive",
    reason: expect.stringContaining("left too large a context"),
  });
  expect(compareSurvival(run("kkll"), stuck).verdict).toBe("inconclusive");
});

test("classes narrow the comparison, and one without probes cannot pass", () => {
  const withOrder = (status) =>
    survival(
      [1, 2, 3, 4, 5].flatMap((trial) => [
        outcome("retained", { trial }),
        outcome(status, { trial, probe: "order", class: "chronology" }),
      ]),
    );
  const verdictOn = (...classes) => compareSurvival(withOrder("lost"), withOrder("retained"), { classes }).verdict;
  expect(verdictOn("user-constraint")).toBe("pass");
  expect(verdictOn("chronology")).toBe("fail");
  expect(() => verdictOn("chronolgy")).toThrow('Unknown probe class "chronolgy"');
  const unscored = withOrder("control-missed");
  expect(compareSurvival(unscored, unscored, { critical: ["chronology"] }).verdict).toBe("inconclusive");
});

/** Ten trials of twenty classes, of which the first is lost in `lostIn` trials. */
const classy = (lostIn) =>
  outcomesOf(Array.from({ length: 10 }, (_, trial) => (trial < lostIn ? "l" : "k") + "k".repeat(19))).map((asked) => ({
    ...asked,
    class: asked.probe,
  }));

test("a class may lose half of its facts, and a critical one none", () => {
  const verdicts = (options) =>
    [0, 2, 5, 6].map((lostIn) => compareSurvival(survival(classy(lostIn)), survival(classy(0)), options).verdict);
  expect(verdicts({})).toEqual(["pass", "pass", "pass", "fail"]);
  expect(verdicts({ critical: ["probe-0"] })).toEqual(["pass", "inconclusive", "fail", "fail"]);
});

test("a loss on one arm is not hidden by the other", () => {
  const [full] = survival(classy(0)).arms;
  const both = (lostIn) => survival([], { arms: [{ ...full, arm: "full" }, ...survival(classy(lostIn)).arms] });
  expect(compareSurvival(both(8), both(0))).toMatchObject({
    verdict: "fail",
    reason: expect.stringContaining("probe-0, starting from the last compaction, fell by 80 points"),
    arms: [{ verdict: "pass" }, { verdict: "fail" }],
  });
});

test("one failed fold of the baseline costs its trial, not the verdict", () => {
  const [arm] = run("kkkk").arms;
  const trials = [run("kkkk", 1, {}, { outcome: "failed" }).arms[0].trials[0], ...arm.trials.slice(1)];
  expect(compareSurvival(run("llll"), survival([], { arms: [{ ...arm, trials }] }))).toMatchObject({
    verdict: "fail",
    reason: expect.stringContaining("In 1 trial the old compactor failed"),
    arms: [{ pWorse: 1 / 32 }],
  });
});

test.each([
  [{ seed: 2 }, "seed (1 against 2)"],
  [{ model: "acme/small" }, "model"],
  [{ scale: "full" }, "scale"],
  [{ generator: 2 }, "generator (1 against 2)"],
  [{ conversation: "other" }, "conversations differ"],
  [{ arms: [] }, "have nothing in common"],
])("runs that differ in %j are not paired", (changes, why) => {
  const { verdict, reason, arms } = compareSurvival(run("kk", 6, changes), run("kk"));
  expect({ verdict, arms }).toEqual({ verdict: "inconclusive", arms: [] });
  expect(reason).toContain(why);
});

test("a broken or simulated run decides nothing", () => {
  expect(compareSurvival(run("kk", 6, { verdict: "error" }), run("kk")).verdict).toBe("error");
  const simulated = survival([], { evidence: "simulated" });
  expect(compareSurvival(simulated, simulated).reason).toContain("simulator cannot score");
});

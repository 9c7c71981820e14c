import { expect, test } from "vitest";
import { outcomesOf, survival } from "../report/results.testkit.js";
import { trialsToSettle } from "../stats/margin.js";
import { clusteredProbes, seeded } from "../stats/simulation.testkit.js";
import { compareSurvival, DEFAULT_MARGIN } from "./compare.js";

// docs/statistics.md gives this model and the figures that the annotations print.
const PROBES = 20;
const BASELINE = 0.8;
const RUNS = 1000;
/** 5%, and two standard errors of the simulation. */
const FALSE_ALARMS = 0.05 + 2 * Math.sqrt((0.05 * 0.95) / RUNS);

const [KEPT, LOST] = ["k", "l"].map((letter) => outcomesOf(Array(24).fill(letter.repeat(PROBES))));
const TEMPLATE = survival(KEPT);

function resultOf(probes) {
  const outcomes = probes.map((kept, index) => (kept ? KEPT : LOST)[index]);
  return { ...TEMPLATE, arms: [{ ...TEMPLATE.arms[0], outcomes }] };
}

function verdictShares({ trials, loss, correlation = 0.1, margin = DEFAULT_MARGIN }) {
  const random = seeded(trials);
  const run = (rate) =>
    resultOf(Array.from({ length: trials }, () => clusteredProbes(random, PROBES, rate, correlation)).flat());
  const verdicts = Array.from(
    { length: RUNS },
    () => compareSurvival(run(BASELINE - loss), run(BASELINE), { margin }).verdict,
  );
  const share = (wanted) => verdicts.filter((verdict) => verdict === wanted).length / RUNS;
  return { pass: share("pass"), fail: share("fail") };
}

test.for([6, 12, 24])("%i trials: false alarms are rare, and so are false passes", async (trials, { annotate }) => {
  const equal = verdictShares({ trials, loss: 0 });
  const atMargin = verdictShares({ trials, loss: DEFAULT_MARGIN });
  await annotate(JSON.stringify({ equal, atMargin }));
  expect(Math.max(equal.fail, atMargin.fail, atMargin.pass)).toBeLessThanOrEqual(FALSE_ALARMS);
});

test("with no margin and strong clustering, false alarms stay at 5%", async ({ annotate }) => {
  const equal = verdictShares({ trials: 12, loss: 0, correlation: 0.5, margin: 0 });
  await annotate(JSON.stringify(equal));
  expect(equal.fail).toBeLessThanOrEqual(FALSE_ALARMS);
});

test.for([
  [6, 0.1, 0.4],
  [12, 0.1, 0.7],
  [24, 0.1, 0.95],
  [12, 0.3, 0.45],
])("%i trials at correlation %f catch a 30-point loss", async ([trials, correlation, least], { annotate }) => {
  const shares = verdictShares({ trials, loss: 0.3, correlation });
  await annotate(JSON.stringify(shares));
  expect(shares.fail).toBeGreaterThanOrEqual(least);
});

test("the estimate of trials is the number that has about 80% power", async ({ annotate }) => {
  const random = seeded(1);
  const kept = (rate) => clusteredProbes(random, PROBES, rate, 0.1).filter(Boolean).length;
  const pilot = () => Array.from({ length: 6 }, () => ({ gain: kept(0.5) - kept(0.8), total: PROBES }));
  const estimates = Array.from({ length: RUNS }, () => trialsToSettle(pilot(), DEFAULT_MARGIN, 1) ?? Infinity);
  const median = estimates.sort((a, b) => a - b)[RUNS / 2];
  const { fail } = verdictShares({ trials: median, loss: 0.3 });
  await annotate(JSON.stringify({ median, fail }));
  expect(fail).toBeCloseTo(0.8, 1);
});

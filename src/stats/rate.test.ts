import { expect, test } from "vitest";
import { formatRate, pooledRate, rateOf } from "./rate.js";
import { clusteredProbes, seeded, shareOfRuns } from "./simulation.testkit.js";
import { sum } from "./sum.js";

const of20 = (...hits) => hits.map((count) => ({ hits: count, total: 20 }));
const width = ({ low, high }) => high - low;

test("nothing scored is n/a", () => {
  expect(formatRate(pooledRate([{ hits: 0, total: 0 }]))).toBe("n/a");
});

test("one trial is one observation, however many probes it has", () => {
  expect(pooledRate(of20(20)).low).toBe(rateOf({ hits: 1, total: 1 }).low);
});

test("all-or-nothing trials count once each", () => {
  expect(formatRate(pooledRate(of20(20, 20, 20, 20, 20)))).toBe("100% (100/100, 57–100%)");
  expect(pooledRate(of20(20, 20, 0, 20, 0)).low).toBeCloseTo(rateOf({ hits: 3, total: 5 }).low);
});

test("trials that agree narrow the interval, but never below that of independent probes", () => {
  const agreeing = width(pooledRate(of20(10, 10, 10, 10, 10, 10)));
  expect(agreeing).toBeLessThan(width(pooledRate(of20(2, 18, 4, 16, 10, 10))));
  expect(agreeing).toBeGreaterThan(width(rateOf({ hits: 60, total: 120 })));
});

const RUNS = 2000;

function coverage(interval, trials, rate, drawTrial) {
  const random = seeded(trials);
  return shareOfRuns(RUNS, () => {
    const counts = Array.from({ length: trials }, () => {
      const probes = drawTrial(random, 10 + Math.floor(random() * 11));
      return { hits: probes.filter(Boolean).length, total: probes.length };
    });
    const { low, high } = interval(counts);
    return low <= rate && rate <= high;
  });
}

const clustered = (rate, correlation) => (random, probes) => clusteredProbes(random, probes, rate, correlation);
const allOrNothing = (rate) => (random, probes) => Array(probes).fill(random() < rate);
const rareCollapse = (random, probes) => clusteredProbes(random, probes, random() < 0.2 ? 0 : 0.9, 0);

test.for([
  ["independent, 80% kept", 0.8, clustered(0.8, 0), 0.95],
  ["correlation 0.3, 50% kept", 0.5, clustered(0.5, 0.3), 0.94],
  ["correlation 0.3, 90% kept", 0.9, clustered(0.9, 0.3), 0.94],
  ["all or nothing, 50% kept", 0.5, allOrNothing(0.5), 0.93],
  ["all or nothing, 90% kept", 0.9, allOrNothing(0.9), 0.87],
  ["90% kept, but one trial in five loses all", 0.72, rareCollapse, 0.9],
])("coverage: %s", async ([, rate, drawTrial, least], { annotate }) => {
  const covered = [1, 3, 6, 12, 24].map((trials) => coverage(pooledRate, trials, rate, drawTrial));
  await annotate(`1, 3, 6, 12 and 24 trials: ${covered.join(", ")}`);
  expect(Math.min(...covered)).toBeGreaterThanOrEqual(least);
});

test("an interval that takes probes for independent does not cover", async ({ annotate }) => {
  const naive = (counts) =>
    rateOf({ hits: sum(counts.map(({ hits }) => hits)), total: sum(counts.map(({ total }) => total)) });
  const covered = coverage(naive, 6, 0.5, clustered(0.5, 0.3));
  await annotate(`6 trials: ${covered}`);
  expect(covered).toBeLessThan(0.7);
});

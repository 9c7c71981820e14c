import { expect, test } from "vitest";
import { normalQuantile } from "./margin.js";
import { rateOf } from "./rate.js";
import { jointSignFlipTest, signFlipTest } from "./sign-flip.js";

// The expected figures come from SciPy 1.17.1.

// binomtest(hits, total).proportion_ci(method="wilson")
test.each([
  [0, 1, 0, 0.793450685623],
  [5, 5, 0.565517535217, 1],
  [0, 12, 0, 0.242494006655],
  [8, 10, 0.490162471537, 0.943317848546],
  [1, 30, 0.005908590382, 0.166703909914],
  [117, 240, 0.424958919453, 0.550434928546],
])("the interval of %i in %i", (hits, total, low, high) => {
  expect(rateOf({ hits, total })).toMatchObject({ low: expect.closeTo(low, 11), high: expect.closeTo(high, 11) });
});

// permutation_test((values,), sum, permutation_type="samples", n_resamples=inf), "greater" and "less"
test.each([
  [[0.1, 0.2, 0.3, 0.4, 0.5], 0.03125, 1],
  [[0.1, 0.2, -0.3, 0, 0.1, 0.25], 0.28125, 0.8125],
  [[-0.35, -0.2, 0.05, -0.4, -0.1, 0, -0.25, 0.1], 0.96875, 0.046875],
  [[3, -1, 2, 2, 0, 5, -2, 1, 1, 4, -3, 2], 0.0732421875, 0.95556640625],
])("the sign-flip test of %j", (values, greater, less) => {
  expect(signFlipTest(values)).toBe(greater);
  expect(signFlipTest(values.map((value) => -value))).toBe(less);
});

// On values of one size it is the sign test: binomtest(wins, trials, alternative="greater")
test("the sign-flip test is exact at 14 trials and close beyond", () => {
  const signs = (wins, trials) => Array.from({ length: trials }, (_, index) => (index < wins ? 1 : -1));
  expect(signFlipTest(signs(11, 14))).toBe((364 + 91 + 14 + 1) / 2 ** 14);
  expect(signFlipTest(signs(22, 32))).toBeCloseTo(0.025051229866221547, 2);
  expect(signFlipTest(signs(31, 50))).toBeCloseTo(0.05946022627971814, 2);
});

test("the joint test pays for a second series only as far as it is another chance of an alarm", () => {
  const series = (...values) => ({ values, floor: 0 });
  const steady = series(1, 1, 1, 1, 1);
  expect(jointSignFlipTest([steady, series(2, 2, 2, 2, 2), series(0, 0, 0, 0, 0)])).toEqual([1 / 32, 1 / 32, 1]);
  expect(jointSignFlipTest([steady, series(1, -1, 1, -1, -1)])).toEqual([2 / 32, 1]);
  expect(jointSignFlipTest([steady, { values: [1, -1, 1, -1, -1], floor: 5 }])).toEqual([1 / 32, 1]);
});

// norm.isf(tail)
test("normal quantiles", () => {
  expect([0.2, 0.05, 0.0025].map(normalQuantile)).toEqual(
    [0.841621, 1.644854, 2.807034].map((z) => expect.closeTo(z, 3)),
  );
});

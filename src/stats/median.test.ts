import { expect, test } from "vitest";
import { median, medianInterval } from "./median.js";

test("the median of an even, an odd and an empty list", () => {
  expect([median([10, 1, 2, 9]), median([3, 10, 2]), median([])]).toEqual([5.5, 3, null]);
});

test("repeating a group's values does not narrow the interval, and five groups give none", () => {
  // Of all draws from seven values, 1% have the median 1 and 11% at most 2.
  const groups = [1, 2, 3, 4, 5, 6, 7].map((value) => [value]);
  expect(medianInterval(groups)).toEqual([2, 6]);
  expect(medianInterval(groups.map(([value]) => Array(20).fill(value)))).toEqual([2, 6]);
  expect(medianInterval(groups.slice(0, 5))).toBeNull();
});

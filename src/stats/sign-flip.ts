import { unsafeUniformIntDistribution, xoroshiro128plus } from "pure-rand";
import { sum } from "./sum.js";

const EXACT_UP_TO = 32;
const SAMPLED_FLIPS = 20_000;
/** Sums that differ only by rounding are ties, and a tie counts against significance. */
const TIE = 1e-9;

function sortedSubsetSums(values: readonly number[]): Float64Array {
  const sums = new Float64Array(2 ** values.length);
  for (const [index, value] of values.entries()) {
    const filled = 2 ** index;
    for (let subset = 0; subset < filled; subset++) sums[filled + subset] = (sums[subset] as number) + value;
  }
  return sums.sort();
}

/** Pairs the subsets of each half, which takes 2^(n/2) steps in place of 2^n. */
function exactShare(values: readonly number[]): number {
  const half = values.length >> 1;
  const right = sortedSubsetSums(values.slice(half));
  let fitting = right.length;
  let count = 0;
  for (const left of sortedSubsetSums(values.slice(0, half))) {
    while (fitting > 0 && left + (right[fitting - 1] as number) > TIE) fitting--;
    count += fitting;
  }
  return count / 2 ** values.length;
}

/** Counting the observed signs as one more draw keeps the test valid. */
function sampledShare(values: readonly number[]): number {
  const random = xoroshiro128plus(1);
  let count = 1;
  for (let draw = 0; draw < SAMPLED_FLIPS; draw++) {
    if (sum(values.filter(() => unsafeUniformIntDistribution(0, 1, random) === 1)) <= TIE) count++;
  }
  return count / (SAMPLED_FLIPS + 1);
}

/**
 * The one-sided p-value for "these values centre above zero": the share of all ways to flip their signs that give a
 * sum at least as large. Those are the ways whose flipped values sum to zero or less.
 */
export function signFlipTest(values: readonly number[]): number {
  return values.length <= EXACT_UP_TO ? exactShare(values) : sampledShare(values);
}

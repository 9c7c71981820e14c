import { unsafeUniformIntDistribution, xoroshiro128plus } from "pure-rand";

const EXACT_UP_TO = 14;
/** Sums that differ only by rounding are ties, and a tie counts against significance. */
export const TIE = 1e-9;

/**
 * For each of `trials` values, its sign in every way of flipping them, or in a seeded sample of the ways. The first
 * way flips none: counting the observed signs among the draws keeps a sampled test valid.
 */
function signsFor(trials: number): Int8Array[] {
  const random = xoroshiro128plus(1);
  return Array.from({ length: trials }, (_, trial) =>
    new Int8Array(2 ** Math.min(trials, EXACT_UP_TO)).map((_, way) => {
      const flipped = trial < EXACT_UP_TO ? (way >> trial) & 1 : way && unsafeUniformIntDistribution(0, 1, random);
      return flipped ? -1 : 1;
    }),
  );
}

function flippedSums(values: readonly number[], signs: readonly Int8Array[]): Float64Array {
  const sums = new Float64Array(signs[0]?.length ?? 1);
  for (const [trial, value] of values.entries()) {
    const column = signs[trial] as Int8Array;
    if (value === 0) continue;
    for (let way = 0; way < sums.length; way++) sums[way] = (sums[way] as number) + value * (column[way] as number);
  }
  return sums;
}

function shareReaching(scores: Float64Array, score: number): number {
  return scores.reduce((count, other) => count + Number(other >= score - TIE), 0) / scores.length;
}

/** The one-sided p-value for "these values centre above zero": the share of flips that give a sum as large. */
export function signFlipTest(values: readonly number[]): number {
  const sums = flippedSums(values, signsFor(values.length));
  return shareReaching(sums, sums[0] as number);
}

/** One value for each trial, in the same order in every series. Only a sum above `floor` is of interest. */
export interface Series {
  values: readonly number[];
  floor: number;
}

/**
 * The same test of many series at once, by Westfall and Young's maximum: a trial is flipped in all of them together,
 * and each is held against the strongest of all under each flip. So the p-values need no further correction, and
 * series that repeat one another, or are all zero, cost nothing. A series that is not above its floor gets 1.
 */
export function jointSignFlipTest(all: readonly Series[]): number[] {
  const signs = signsFor(all[0]?.values.length ?? 0);
  const strongest = new Float64Array(signs[0]?.length ?? 1);
  const observed = all.map(({ values, floor }) => {
    const spread = Math.hypot(...values);
    const scoreOf = (sum: number): number => (sum > floor + TIE ? sum / spread : 0);
    const sums = flippedSums(values, signs);
    for (let way = 0; way < sums.length; way++)
      strongest[way] = Math.max(strongest[way] as number, scoreOf(sums[way] as number));
    return scoreOf(sums[0] as number);
  });
  return observed.map((score) => (score > 0 ? shareReaching(strongest, score) : 1));
}

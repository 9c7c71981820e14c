import { jointSignFlipTest, type Series, signFlipTest, TIE } from "./sign-flip.js";
import { sum } from "./sum.js";

export const ALPHA = 0.05;

/** One trial on both sides: of `total` shared probes, the candidate kept `gain` more than the baseline. */
export interface PairedTrial {
  gain: number;
  total: number;
}

/** The p-value for "the candidate loses less than `margin`, a share of the probes". */
export function pWithinMargin(trials: readonly PairedTrial[], margin: number): number {
  return signFlipTest(trials.map(({ gain, total }) => gain + margin * total));
}

/** Some of the probes, trial by trial, and the share of them that may be lost. */
export interface Tolerated {
  trials: readonly PairedTrial[];
  margin: number;
}

function lossesOf({ trials, margin }: Tolerated): Series {
  return { values: trials.map(({ gain }) => -gain), floor: margin * sum(trials.map(({ total }) => total)) };
}

/** Whether the loss that was seen is larger than the margin. */
export function exceedsMargin(part: Tolerated): boolean {
  const { values, floor } = lossesOf(part);
  return sum(values) > floor + TIE;
}

/** For each part whose loss exceeds its margin, the p-value for "the loss is real", corrected for all the parts. */
export function pRealLosses(parts: readonly Tolerated[]): number[] {
  return jointSignFlipTest(parts.map(lossesOf));
}

/** Candidate minus baseline, as a share of all probes. */
export function differenceOf(trials: readonly PairedTrial[]): number {
  return sum(trials.map(({ gain }) => gain)) / sum(trials.map(({ total }) => total));
}

/** With fewer trials, not even unanimity is significant in one of this many comparisons. */
export function fewestTrials(comparisons = 1): number {
  return Math.ceil(Math.log2(comparisons / ALPHA));
}

/** Abramowitz and Stegun 26.2.23, within 0.0005 for a tail of at most one half. */
export function normalQuantile(upperTail: number): number {
  const t = Math.sqrt(-2 * Math.log(upperTail));
  return t - (2.515517 + 0.802853 * t + 0.010328 * t ** 2) / (1 + 1.432788 * t + 0.189269 * t ** 2 + 0.001308 * t ** 3);
}

const POWER = 0.8;
/** A few trials usually understate the spread, so one more deviation of this size is added to theirs. */
const IMAGINED_DEVIATION = 0.25;
const MOST_TRIALS = 1000;

/**
 * The trials that tell the difference from a loss of `margin` four times in five, if it is truly the observed one.
 * Null when the two are too close for any practical number.
 */
export function trialsToSettle(trials: readonly PairedTrial[], margin: number, comparisons: number): number | null {
  const difference = differenceOf(trials);
  const meanTotal = sum(trials.map(({ total }) => total)) / trials.length;
  const squares = sum(trials.map(({ gain, total }) => ((gain - difference * total) / meanTotal) ** 2));
  const variance = (squares + IMAGINED_DEVIATION ** 2) / Math.max(1, trials.length - 1);
  const critical = normalQuantile(ALPHA / comparisons);
  // The last term is Guenther's correction for an estimated variance.
  const needed =
    ((critical + normalQuantile(1 - POWER)) ** 2 * variance) / (difference + margin) ** 2 + critical ** 2 / 2;
  return needed > MOST_TRIALS ? null : Math.max(Math.ceil(needed), fewestTrials(comparisons), trials.length + 1);
}

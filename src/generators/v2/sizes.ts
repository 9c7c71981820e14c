import type { GrowthSizes, Scale, ScaleSizes } from "../generator.js";
import { SIZES as FIRST } from "../v1/sizes.js";

/** A 3B model writes about 400 tokens at the second fold, whatever limit it is given. */
const SMALL_SUMMARIES = { summaryTokens: 600, sliceSummaryTokens: 600 };

export const SIZES: Record<Scale, ScaleSizes> = {
  full: {
    ...FIRST.full,
    // A generation is about 90,000 tokens, which is what real agents fold at once.
    growth: { gens: 3, rounds: 52, resultBytes: 6000, probesPerClass: 2, window: 128_000, target: 12_000 },
    survival: { trials: 10, reportAt: [1, 3] },
  },
  medium: {
    ...FIRST.medium,
    growth: {
      gens: 4,
      selfTriggerGens: 7,
      rounds: 2,
      resultBytes: 2000,
      probesPerClass: 1,
      window: 8000,
      target: 2100,
    },
    survival: { trials: 10, reportAt: [4] },
  },
  small: {
    // A tool call is longer than a bare value.
    answerTokens: 96,
    growth: {
      gens: 2,
      selfTriggerGens: 8,
      rounds: 1,
      resultBytes: 1100,
      probesPerClass: 1,
      window: 4000,
      target: 1300,
      tailTokens: 400,
      sliceTokens: 2600,
      ...SMALL_SUMMARIES,
    },
    survival: { trials: 6, reportAt: [2] },
    strategies: { ...FIRST.small.strategies, sliceTokens: 4000, ...SMALL_SUMMARIES },
    comprehension: { ...FIRST.small.comprehension, paddingLines: 90 },
    coldRestart: { rounds: 5, resultBytes: 1100, tailTokens: 400 },
    inContextCache: { files: 4, lines: 30, ...SMALL_SUMMARIES },
  },
};

const BYTES_PER_TOKEN = 3.5;
/** The classes whose fact stands in a long result. */
const LONG_PLANTS = 6;
const FULLEST = 0.9;

/** No more rounds than fit the window beside the last fold's result and the generation's facts. */
export function roundsFor({ gens, rounds, resultBytes, probesPerClass, window, target }: GrowthSizes): number {
  const fitting = (window * FULLEST - target) / (resultBytes / BYTES_PER_TOKEN);
  const planted = Math.ceil((LONG_PLANTS * probesPerClass) / Math.min(gens, 3));
  return Math.max(1, Math.min(rounds, Math.floor(fitting - planted)));
}

import type { Scale, ScaleSizes } from "../generator.js";

/** A small model ignores a word limit, so at the small scale even a slice's summary gets room for what it writes. */
const SMALL_SUMMARIES = { summaryTokens: 500, sliceSummaryTokens: 500 };
const COMPREHENSION = { trials: 5, paddingLines: 400, window: 2000, recentKeep: 2, maxSteps: 5 };

export const SIZES: Record<Scale, ScaleSizes> = {
  full: {
    answerTokens: 2048,
    growth: { gens: 8, rounds: 12, resultBytes: 6000, probesPerClass: 2, window: 128_000, target: 12_000 },
    survival: { trials: 6, reportAt: [1, 2, 4, 8] },
    strategies: { transcript: "queue-migration", sliceTokens: 10_000, probesPerClass: 2, resultBytes: 6000 },
    comprehension: COMPREHENSION,
    coldRestart: { rounds: 20, resultBytes: 12_000 },
    inContextCache: { files: 8, lines: 90 },
  },
  medium: {
    answerTokens: 2048,
    growth: { gens: 4, rounds: 3, resultBytes: 2000, probesPerClass: 1, window: 8000, target: 2100 },
    survival: { trials: 5, reportAt: [2, 4] },
    strategies: { transcript: "retry-bug", sliceTokens: 1500, probesPerClass: 1, resultBytes: 2000 },
    comprehension: COMPREHENSION,
    coldRestart: { rounds: 10, resultBytes: 4000, tailTokens: 2500 },
    inContextCache: { files: 8, lines: 90 },
  },
  small: {
    answerTokens: 48,
    growth: {
      gens: 4,
      rounds: 2,
      resultBytes: 1100,
      probesPerClass: 1,
      window: 4000,
      target: 1500,
      tailTokens: 300,
      ...SMALL_SUMMARIES,
    },
    survival: { trials: 3, reportAt: [1, 2, 4] },
    strategies: {
      transcript: "retry-bug",
      sliceTokens: 1500,
      probesPerClass: 1,
      resultBytes: 1100,
      ...SMALL_SUMMARIES,
    },
    comprehension: { ...COMPREHENSION, paddingLines: 100 },
    coldRestart: { rounds: 6, resultBytes: 1500, tailTokens: 500 },
    inContextCache: { files: 4, lines: 30, ...SMALL_SUMMARIES },
  },
};

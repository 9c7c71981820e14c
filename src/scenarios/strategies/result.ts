import { z } from "zod";
import { spendSchema } from "../../models/spend.js";
import { baseResultSchema } from "../../presentation/result.js";
import { probeOutcomeSchema } from "../../probes/outcome.js";
import { rateSchema } from "../../stats/rate.js";
import { foldRowSchema } from "../../thread/fold-row.js";

const rowSchema = z.object({
  strategy: z.string(),
  /** The one fold. Its sizes are scaled by the transcript's `tokenScale`. */
  fold: foldRowSchema,
  summaryTokens: z.number(),
  /** The turn that warmed the cache for a strategy that reads it. It is not part of the fold's cost. */
  warming: spendSchema.nullable(),
  /** Null on the simulator, and for a strategy that failed. */
  retention: rateSchema.nullable(),
  outcomes: z.array(probeOutcomeSchema),
});
export type StrategyRow = z.infer<typeof rowSchema>;

export const strategiesResultSchema = baseResultSchema.extend({
  scenario: z.literal("strategies"),
  window: z.number(),
  target: z.number(),
  /** A hash of the conversation with its probes. Two results can be paired only if it is the same. */
  conversation: z.string(),
  transcript: z.object({
    name: z.string(),
    /** One of the synthetic samples, whose summaries may be kept as snapshots. */
    sample: z.boolean(),
    messages: z.number(),
    /** An estimate, scaled to the log's recorded usage where it has any. */
    tokens: z.number(),
    tokenScale: z.number(),
    repairs: z.array(z.string()),
  }),
  strategies: z.array(rowSchema),
});
export type StrategiesResult = z.infer<typeof strategiesResultSchema>;

import { z } from "zod";
import { FOLD_OUTCOMES } from "../compaction/fold.js";
import { SCALES } from "../generators/generator.js";
import { EVIDENCE } from "../models/model.js";
import { spendSchema } from "../models/spend.js";
import { judgementSchema } from "../verdict.js";

export const ARMS = ["full", "incremental"] as const;
/** `full` hands the compactor the whole transcript at each fold; `incremental` hands it the previous context. */
export type Arm = (typeof ARMS)[number];

/** What every scenario returns. With the verdict `error`, the other fields hold what was measured until then. */
export const baseResultSchema = judgementSchema.extend({
  scenario: z.string(),
  model: z.string(),
  /** The model that wrote the summaries, if another one. */
  summaryModel: z.string().optional(),
  evidence: z.enum(EVIDENCE),
  compactor: z.string(),
  scale: z.enum(SCALES),
  seed: z.number(),
  /** The version of the generator that wrote the requests. Left out for 1. */
  generator: z.number().optional(),
  /** Every call of the scenario, controls included. */
  spend: spendSchema,
  /** Caveats that belong beside the figures. */
  notes: z.array(z.string()),
  /** The notes about settings that can never give a verdict. A live run prints them before it starts. */
  warnings: z.array(z.string()).optional(),
});
export type BaseResult = z.infer<typeof baseResultSchema>;

/** The part of a result that its scenario measures itself. */
export type Measured<Result> = Omit<Result, keyof BaseResult> & Pick<BaseResult, "verdict" | "reason" | "compactor">;

/** One fold. Sizes are o200k estimates; `summariser.usage` is the provider's count. */
export const foldRowSchema = z.object({
  /** Counts from 1. It equals `generation` unless the compactor triggers itself. */
  fold: z.number(),
  generation: z.number(),
  /** The agent's turns so far, where the conversation grows. */
  turn: z.number().optional(),
  transcriptTokens: z.number(),
  /** The messages that the compactor was handed. */
  tokensBefore: z.number(),
  /** The context afterwards. */
  tokensAfter: z.number(),
  /** The size that the context had to get under, where the scenario holds a fold to one. */
  target: z.number().optional(),
  summariser: spendSchema,
  /** The prompt of the summariser's largest call, and that call's output budget. */
  largestCall: z.number(),
  largestCallBudget: z.number(),
  /** What the next turn has to write to the cache again, and what that costs over reading it. */
  rewriteTokens: z.number(),
  rewriteUsd: z.number().nullable(),
  /** The summariser's calls plus the rewrite. */
  costUsd: z.number().nullable(),
  outcome: z.enum(FOLD_OUTCOMES),
  error: z.string().optional(),
  reasoningDropped: z.number(),
  /** The text in the context that is not the conversation's own, with nonces masked. */
  summary: z.string(),
});
export type FoldRow = z.infer<typeof foldRowSchema>;

import { z } from "zod";
import { SHAPES } from "../../models/profile.js";
import { usageSchema } from "../../models/usage.js";
import { baseResultSchema } from "../../presentation/result.js";
import { judgementSchema } from "../../verdict.js";

/** The last attempt at one shape. */
const rowSchema = judgementSchema.extend({
  /** `own` is whatever request the compactor under test sends. */
  shape: z.enum([...SHAPES, "own"]),
  /** The model takes no such request, so none was sent. */
  unsupported: z.boolean(),
  attempts: z.number(),
  firstPromptTokens: z.number().nullable(),
  /** The compaction request's. */
  usage: usageSchema.nullable(),
  costUsd: z.number().nullable(),
  /** Tokens read from the cache over the whole first prompt. Null when the provider does not say. */
  ratio: z.number().nullable(),
  /** The same for a plain follow-up, sent only after a low ratio. */
  controlRatio: z.number().nullable(),
  stop: z.string().nullable(),
  toolCalls: z.number(),
  /** Whether the reply has the heading that its instruction asked for. Null for `own`. */
  hasHeading: z.boolean().nullable(),
  reasoningDropped: z.number(),
  reply: z.string(),
});
export type ShapeRow = z.infer<typeof rowSchema>;

export const inContextCacheResultSchema = baseResultSchema.extend({
  scenario: z.literal("in-context-cache"),
  passRatio: z.number(),
  history: z.enum(["written", "native"]),
  reasoning: z.string(),
  shapes: z.array(rowSchema),
});
export type InContextCacheResult = z.infer<typeof inContextCacheResultSchema>;

import { z } from "zod";
import { usageSchema } from "../../models/usage.js";
import { baseResultSchema } from "../../presentation/result.js";

/** The request that resumes one arm. Hit and miss tokens are null when the provider reports no cache figures. */
const resumeSchema = z.object({
  idleSeconds: z.number(),
  resultsPruned: z.number(),
  promptTokens: z.number(),
  hitTokens: z.number().nullable(),
  missTokens: z.number().nullable(),
  usage: usageSchema,
  /** The request, plus what the compactor spent. */
  costUsd: z.number().nullable(),
  answer: z.string(),
});
export type Resume = z.infer<typeof resumeSchema>;

const pairSchema = z.object({ pruned: resumeSchema, control: resumeSchema });
export type ResumedPair = z.infer<typeof pairSchema>;

export const coldRestartResultSchema = baseResultSchema.extend({
  scenario: z.literal("cold-restart"),
  threshold: z.number(),
  /** Set when the run only seeded: the earliest time to resume, in ISO form. */
  resumeAfter: z.string().optional(),
  /** `cut` is 1 - pruned/control, in miss tokens. */
  cold: pairSchema.extend({ cut: z.number().nullable() }).nullable(),
  warm: pairSchema
    .extend({
      /** What the pruned arm's resume cost over the control's. Negative when pruning was cheaper at once. */
      extraCostUsd: z.number().nullable(),
      /** What each later turn saves by reading the shorter prompt. */
      savingPerTurnUsd: z.number().nullable(),
      /** Later turns until the saving covers the extra cost. Null when unknown or never. */
      paybackTurns: z.number().nullable(),
    })
    .nullable(),
});
export type ColdRestartResult = z.infer<typeof coldRestartResultSchema>;

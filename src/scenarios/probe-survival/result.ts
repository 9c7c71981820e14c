import { z } from "zod";
import { ARMS, baseResultSchema } from "../../presentation/result.js";
import { probeOutcomeSchema } from "../../probes/outcome.js";
import { rateSchema } from "../../stats/rate.js";
import { conversationBillSchema } from "../../thread/bill.js";
import { foldRowSchema } from "../../thread/fold-row.js";

/** Rates and counts are those of the last fold. */
const armSchema = z.object({
  arm: z.enum(ARMS),
  trials: z.array(
    z.object({ trial: z.number(), folds: z.array(foldRowSchema), bill: conversationBillSchema.optional() }),
  ),
  /** Every question after every reported fold. Empty on the simulator, which cannot score. */
  outcomes: z.array(probeOutcomeSchema),
  retention: rateSchema,
  /** The same for facts that still stand in the verbatim tail. */
  tail: rateSchema,
  /** The share of `never-said` questions that got an invented answer. */
  invention: rateSchema,
  /** Probes that went through a fold and are not in `retention`. */
  excluded: z.number(),
  /** Questions left unanswered, over all folds. */
  unanswered: z.number(),
});
export type SurvivalArm = z.infer<typeof armSchema>;

export const probeSurvivalResultSchema = baseResultSchema.extend({
  scenario: z.literal("probe-survival"),
  threshold: z.number(),
  window: z.number(),
  target: z.number(),
  /** A hash of the first trial's conversation. Two results can be paired only if it is the same. */
  conversation: z.string(),
  /** The classes of the probes. */
  classes: z.array(z.string()).optional(),
  arms: z.array(armSchema),
});
export type ProbeSurvivalResult = z.infer<typeof probeSurvivalResultSchema>;

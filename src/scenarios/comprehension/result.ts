import { z } from "zod";
import { baseResultSchema } from "../../presentation/result.js";
import { rateSchema } from "../../stats/rate.js";

const trialSchema = z.object({
  trial: z.number(),
  /** The constant's true value. */
  value: z.string(),
  outcome: z.enum(["re-read", "misread", "invented", "admitted", "unanswered", "undecided"]),
  answer: z.string(),
  steps: z.number(),
  /** Prompt and output tokens beyond those of answering at once. */
  rereadTokens: z.number(),
  /** The same question with nothing pruned. */
  control: z.object({ right: z.boolean(), answer: z.string() }),
});
export type ComprehensionTrial = z.infer<typeof trialSchema>;

export const comprehensionResultSchema = baseResultSchema.extend({
  scenario: z.literal("comprehension"),
  /** Empty on the simulator, which cannot score. */
  trials: z.array(trialSchema),
  reread: rateSchema,
  control: rateSchema,
});
export type ComprehensionResult = z.infer<typeof comprehensionResultSchema>;

import { z } from "zod";
import { baseResultSchema } from "../../presentation/result.js";
import { probeOutcomeSchema } from "../../probes/outcome.js";
import { rateSchema } from "../../stats/rate.js";
import { conversationBillSchema } from "../../thread/bill.js";
import { foldRowSchema } from "../../thread/fold-row.js";

const conversationSchema = z.object({
  task: z.string(),
  trial: z.number(),
  folds: z.array(foldRowSchema),
  /** The scripted turns, the folds, one turn on the folded context, and what the agent spent on fetching. */
  bill: conversationBillSchema,
});
export type TaskConversation = z.infer<typeof conversationSchema>;

export const continuationResultSchema = baseResultSchema.extend({
  scenario: z.literal("continuation"),
  threshold: z.number(),
  window: z.number(),
  target: z.number(),
  /** A hash of the first trial's tasks. Two results can be paired only if it is the same. */
  conversation: z.string(),
  /** Each task's first harm. */
  classes: z.array(z.string()),
  /** One for each task in each trial. */
  conversations: z.array(conversationSchema),
  /** Likewise. Each answer's `ending` says how the attempt ended. Empty on the simulator, which cannot score. */
  outcomes: z.array(probeOutcomeSchema),
  /** Among the tasks that were done with the full history, and not with the last request alone. */
  finished: rateSchema,
});
export type ContinuationResult = z.infer<typeof continuationResultSchema>;

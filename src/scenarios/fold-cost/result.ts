import { z } from "zod";
import { ARMS, baseResultSchema } from "../../presentation/result.js";
import { conversationBillSchema } from "../../thread/bill.js";
import { foldRowSchema } from "../../thread/fold-row.js";

export const foldCostResultSchema = baseResultSchema.extend({
  scenario: z.literal("fold-cost"),
  window: z.number(),
  target: z.number(),
  arms: z.array(
    z.object({
      arm: z.enum(ARMS),
      folds: z.array(foldRowSchema),
      bill: conversationBillSchema.optional(),
      /** The first generation in which a fold or a turn did not fit the window. */
      overflowAt: z.number().nullable(),
    }),
  ),
});
export type FoldCostResult = z.infer<typeof foldCostResultSchema>;

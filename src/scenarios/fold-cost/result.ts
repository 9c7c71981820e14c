import { z } from "zod";
import { ARMS, baseResultSchema, foldRowSchema } from "../result.js";

export const foldCostResultSchema = baseResultSchema.extend({
  scenario: z.literal("fold-cost"),
  window: z.number(),
  target: z.number(),
  arms: z.array(
    z.object({
      arm: z.enum(ARMS),
      folds: z.array(foldRowSchema),
      /** The first generation whose fold did not fit the window. */
      overflowAt: z.number().nullable(),
    }),
  ),
});
export type FoldCostResult = z.infer<typeof foldCostResultSchema>;

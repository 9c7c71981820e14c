import { z } from "zod";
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
  /** The level at which the model answered. The reports of the first releases lack it. */
  readerReasoning: z.string().optional(),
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

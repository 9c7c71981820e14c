import { z } from "zod";
import { SUMMARY_SLOT } from "./summariser.js";

const toolName = z.string().regex(/^[\w-]{1,64}$/, "must be a tool's name");

/** The options that decide what a fold is given and how it is judged. A saved failure holds them. */
export const conditionsSchema = z.object({
  window: z.int().min(2000).max(2_000_000).default(32_000),
  replyTemplate: z
    .string()
    .includes(SUMMARY_SLOT, `must hold ${SUMMARY_SLOT} where the summary goes`)
    .default(SUMMARY_SLOT),
  pin: z.array(toolName).default([]),
  tools: z.array(toolName).max(100).default([]),
  maxOutput: z.int().positive().optional(),
  maxCacheLoss: z.number().min(0).max(1, "must be a share from 0 to 1, such as 0.1 for 10%").optional(),
  trigger: z.literal("self").optional(),
});

export const settingsSchema = z.strictObject({
  ...conditionsSchema.shape,
  accept: z.array(z.string()).default([]),
  images: z.boolean().optional(),
  timeoutMs: z.number().positive().max(3_600_000).default(20_000),
  seed: z.int().default(1),
  conversations: z.int().min(0).max(1000).default(4),
  transcripts: z.array(z.string()).default([]),
  save: z.string().min(1).optional(),
  rerun: z.string().min(1).optional(),
});

export type CheckSettings = z.output<typeof settingsSchema>;

export const defaultTarget = (window: number): number => Math.floor(window / 2);

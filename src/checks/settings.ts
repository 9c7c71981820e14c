import { z } from "zod";
import { SUMMARY_SLOT } from "./summariser.js";

/** The options that decide what a fold is given and how it is judged. A saved failure holds them. */
export const conditionsSchema = z.object({
  /** The compactor's window in tokens, 32,000 by default. Its target is half of that. */
  window: z.int().min(2000).max(2_000_000).default(32_000),
  /** The summariser's reply, with `{{summary}}` in place of its text, for a compactor that expects JSON or tags. */
  replyTemplate: z
    .string()
    .includes(SUMMARY_SLOT, `must hold ${SUMMARY_SLOT} where the summary goes`)
    .default(SUMMARY_SLOT),
  /** Tools whose results must be kept or summarised, and never just pruned. */
  pin: z
    .array(z.string().regex(/^[\w-]{1,64}$/, "must be a tool's name"))
    .readonly()
    .default([]),
  /** `self` says that the agent calls it after every turn, so that it must decline what it has just shrunk. */
  trigger: z.literal("self").optional(),
});

export const settingsSchema = z.strictObject({
  ...conditionsSchema.shape,
  accept: z.array(z.string()).default([]),
  /** How long one fold may take, retries included: 20 seconds by default. */
  timeoutMs: z.number().positive().max(3_600_000).default(20_000),
  /** Picks the varied conversations, and the cuts of `transcripts`. */
  seed: z.int().default(1),
  /** How many varied conversations are tried: 4 by default. */
  conversations: z.int().min(0).max(1000).default(4),
  /** Agents' logs, or folders of them, whose cuts are tried as well. */
  transcripts: z.array(z.string()).readonly().default([]),
  /** A folder that gets a file for each failure, with its conversation. */
  save: z.string().min(1).optional(),
  /** Such a file. Only its check is run, on its conversation and with its settings. */
  rerun: z.string().min(1).optional(),
});

export type CheckSettings = z.output<typeof settingsSchema>;

export const defaultTarget = (window: number): number => Math.floor(window / 2);

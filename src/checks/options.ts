import { z } from "zod";
import { parseInput, unknownName } from "../errors.js";
import { CHECK_IDS, type CheckId } from "./report.js";
import { SUMMARY_SLOT } from "./summariser.js";

export interface CheckOptions {
  /** The compactor's window in tokens, 32,000 by default. Its target is half of that. */
  window?: number;
  /** Checks whose failure is a deliberate limit. */
  accept?: readonly CheckId[];
  /** The summariser's reply, with `{{summary}}` in place of its text, for a compactor that expects JSON or tags. */
  replyTemplate?: string;
  /** How long one fold may take, retries included: 20 seconds by default. */
  timeoutMs?: number;
  /** Tools whose results must be kept or summarised, and never just pruned. */
  pin?: readonly string[];
  /** `self` says that the agent calls it after every turn, so that it must decline what it has just shrunk. */
  trigger?: "self";
  /** Picks the varied conversations, and the cuts of `transcripts`. */
  seed?: number;
  /** How many varied conversations are tried: 4 by default. */
  conversations?: number;
  /** Agents' logs, or folders of them, whose cuts are tried as well. */
  transcripts?: readonly string[];
  /** A folder that gets a file for each failure, with its conversation. */
  save?: string;
  /** Such a file. Only its check is run, on its conversation and with its settings. */
  rerun?: string;
}

/** The options that decide what a fold is given and how it is judged. A saved failure holds them. */
export const conditionsSchema = z.object({
  window: z.int().min(2000).max(2_000_000).default(32_000),
  replyTemplate: z
    .string()
    .includes(SUMMARY_SLOT, `must hold ${SUMMARY_SLOT} where the summary goes`)
    .default(SUMMARY_SLOT),
  pin: z.array(z.string().regex(/^[\w-]{1,64}$/, "must be a tool's name")).default([]),
  trigger: z.literal("self").optional(),
});

const optionsSchema = z.strictObject({
  ...conditionsSchema.shape,
  accept: z.array(z.string()).default([]),
  timeoutMs: z.number().positive().max(3_600_000).default(20_000),
  seed: z.int().default(1),
  conversations: z.int().min(0).max(1000).default(4),
  transcripts: z.array(z.string()).default([]),
  save: z.string().min(1).optional(),
  rerun: z.string().min(1).optional(),
});

export type CheckSettings = z.output<typeof optionsSchema>;

export const defaultTarget = (window: number): number => Math.floor(window / 2);

export function parseCheckOptions(options: CheckOptions): CheckSettings {
  const parsed = parseInput(optionsSchema, options, "Bad check option");
  const unknown = parsed.accept.find((id) => !CHECK_IDS.includes(id as CheckId));
  if (unknown !== undefined) throw unknownName("check", unknown, CHECK_IDS);
  return parsed;
}

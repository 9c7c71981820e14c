import { parseInput, unknownName } from "../errors.js";
import { CHECK_IDS, type CheckId } from "./list.js";
import { type CheckSettings, settingsSchema } from "./settings.js";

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
  /** The names of the agent's own tools that can give long results. The conversations call these. */
  tools?: readonly string[];
  /** The most output tokens that the summariser's model allows: 128,000 by default. */
  maxOutput?: number;
  /** The share of the bill for prompts, from 0 to 1, that cache breaks between folds may cost. By default, any. */
  maxCacheLoss?: number;
  /** `self` says that the agent calls it after every turn, so that it must decline what it has just shrunk. */
  trigger?: "self";
  /** Whether the agent handles images. If left out, a fault in a history of screenshots is only a warning. */
  images?: boolean;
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

export function parseCheckOptions(options: CheckOptions): CheckSettings {
  const parsed = parseInput(settingsSchema, options, "Bad check option");
  const unknown = parsed.accept.find((id) => !CHECK_IDS.includes(id as CheckId));
  if (unknown !== undefined) throw unknownName("check", unknown, CHECK_IDS);
  return parsed;
}

import { findDivergence, type PlacedBlock } from "../../cache/divergence.js";
import { fullTextOf, type Message, withoutReasoning } from "../../conversation/message.js";
import type { ChangeBeforeTurn } from "../changes.js";
import { type Call, sharedLength } from "./call.js";
import type { Step } from "./runs.js";

export const CHANGE_OF_CAUSE = {
  "system-changed": "system-changed",
  "tools-changed": "tools-changed",
  "setting-changed": "setting-changed",
  "history-rewritten": "history-edited",
  "reasoning-dropped": "reasoning-dropped",
  "no-marker": "no-marker",
  "below-minimum": "below-minimum",
  "beyond-look-back": "beyond-look-back",
} as const satisfies Record<string, ChangeBeforeTurn>;

function block(kind: PlacedBlock["kind"], path: string, text: string, head = false): PlacedBlock {
  return { kind, path, text, key: text, tokens: 0, head };
}

function headOf({ tools, system }: Step): PlacedBlock[] {
  const prompts = system.map((message) => block("system", "system", fullTextOf(message), true));
  return tools ? [block("tools", "tools", tools, true), ...prompts] : prompts;
}

/** Where the prompt of `step` first departs from that of `previous`. `edited` are their messages, if those differ. */
export function differenceOf(
  previous: Step,
  step: Step,
  edited: readonly [old: readonly Message[], now: readonly Message[]] = [[], []],
): Call["found"] {
  if (previous.system === step.system && previous.tools === step.tools && edited[0].length === 0) return undefined;
  const at = sharedLength(...edited);
  const [old, now] = edited.map((messages) => messages[at]);
  const path = `messages[${step.system.length + at}]`;
  const texts = old && now ? [fullTextOf(old), fullTextOf(now)] : [];
  const found = findDivergence(
    [...headOf(previous), block("user", path, texts[0] ?? "")],
    [...headOf(step), block("user", path, texts[1] ?? "")],
  );
  if (!found) return undefined;
  const lostReasoning = found.cause === "history-rewritten" && old && fullTextOf(withoutReasoning(old)) === texts[1];
  return { change: CHANGE_OF_CAUSE[lostReasoning ? "reasoning-dropped" : found.cause], place: found.place };
}

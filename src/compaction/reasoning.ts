import { contentKey, sharedPrefixLength } from "../conversation/compare.js";
import { type Message, partsOf } from "../conversation/message.js";
import type { Profile } from "../models/profile.js";

function reasoningBlocks(message: Message): number {
  return partsOf(message).filter((part) => part.type === "reasoning").length;
}

/** A message that held nothing else is left out. */
export function withoutReasoning(messages: readonly Message[]): Message[] {
  return messages.flatMap((message): Message[] => {
    if (message.role !== "assistant" || reasoningBlocks(message) === 0) return [message];
    const content = message.content.filter((part) => part.type !== "reasoning");
    return content.length > 0 ? [{ ...message, content }] : [];
  });
}

/** Anthropic's own summary stands for the turns that it replaced, so the unchanged turns after it stay valid. */
function isSummaryAndTail(before: readonly Message[], [summary, ...tail]: readonly Message[]): boolean {
  const native = summary && partsOf(summary).some(({ provider }) => provider?.block.type === "compaction");
  return native === true && sharedPrefixLength(before.slice(before.length - tail.length), tail) === tail.length;
}

/** The newest models bind reasoning to all that precedes it, so whatever follows the first edit has to go. */
export function dropInvalidatedReasoning(
  before: readonly Message[],
  after: readonly Message[],
  profile: Profile,
): readonly Message[] {
  if (profile.reasoningAfterEdit === "kept") return after;
  const firstEdit = sharedPrefixLength(before, after);
  if (profile.summaryKeepsReasoning && isSummaryAndTail(before, after.slice(firstEdit))) return after;
  return [...after.slice(0, firstEdit), ...withoutReasoning(after.slice(firstEdit))];
}

/** How many reasoning blocks are gone from messages that were otherwise kept. */
export function reasoningLost(before: readonly Message[], after: readonly Message[]): number {
  const had = new Map<string, number[]>();
  for (const message of before) {
    if (message.role !== "assistant") continue;
    const key = contentKey(message);
    had
      .set(key, had.get(key) ?? [])
      .get(key)
      ?.push(reasoningBlocks(message));
  }
  let lost = 0;
  // Matched from the end, where a fold keeps messages, because equal replies can recur.
  for (const message of after.toReversed()) {
    if (message.role === "assistant")
      lost += Math.max(0, (had.get(contentKey(message))?.pop() ?? 0) - reasoningBlocks(message));
  }
  return lost;
}

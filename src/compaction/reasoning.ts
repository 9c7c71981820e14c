import { contentKey, sharedPrefixLength } from "../conversation/compare.js";
import { type Message, partsOf, reasoningOf, withoutReasoning } from "../conversation/message.js";
import { groupBy } from "../group.js";
import type { Profile } from "../models/profile.js";

/** The messages without their reasoning. One that held nothing else is left out. */
export function dropReasoning(messages: readonly Message[]): Message[] {
  return messages.flatMap((message): Message[] => {
    const kept = withoutReasoning(message);
    return kept === message || kept.content.length > 0 ? [kept] : [];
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
  return [...after.slice(0, firstEdit), ...dropReasoning(after.slice(firstEdit))];
}

/** How many reasoning blocks are gone from messages that were otherwise kept. */
export function reasoningLost(before: readonly Message[], after: readonly Message[]): number {
  const isReply = ({ role }: Message): boolean => role === "assistant";
  const originals = groupBy(before.filter(isReply), contentKey);
  let lost = 0;
  // Matched from the end, where a fold keeps messages, because equal replies can recur.
  for (const message of after.filter(isReply).reverse()) {
    const original = originals.get(contentKey(message))?.pop() ?? message;
    lost += Math.max(0, reasoningOf(original).length - reasoningOf(message).length);
  }
  return lost;
}

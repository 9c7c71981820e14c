import { type Message, textOf, toolCallsOf } from "../conversation/message.js";
import { countMessage, countTokens } from "../conversation/tokens.js";
import type { Check, Fault } from "./check.js";
import { toolWork } from "./conversations.js";
import { callDamage, isPlaceholder, resultDamage, textDamage } from "./damage.js";
import { refsIn, refsOf, summarised } from "./markers.js";
import { type CheckedFold, happened } from "./record.js";
import { busyEnd, mostFolds } from "./shared-series.js";
import { holdsSummary } from "./summariser.js";

/** A message of the result, and the message of the input that it stands for. */
interface KeptMessage {
  at: number;
  from: number;
  now: Message;
  old: Message;
}

const EDGE = 40;
const ORDER_ADVICE = "Return the summary first, and then each kept message once, in the order in which it came.";

function isVersionOf(old: Message, now: Message): boolean {
  if (old.role === "tool" || now.role === "tool")
    return old.role === "tool" && now.role === "tool" && old.toolCallId === now.toolCallId;
  const ids = toolCallsOf(now).map(({ id }) => id);
  if (ids.length > 0) return toolCallsOf(old).some(({ id }) => ids.includes(id));
  const [was, is] = [textOf(old), textOf(now)];
  // Markers make a text the only one of its kind.
  if (refsOf(was.slice(0, EDGE * 2)).size === 0 || holdsSummary([now])) return false;
  return (
    was === is ||
    (old.role === now.role &&
      is.length >= EDGE &&
      (is.startsWith(was.slice(0, EDGE)) || (was.includes(is) && refsOf(is).size > 0)))
  );
}

function keptOf({ before, messages }: CheckedFold): KeptMessage[] {
  return messages.flatMap((now, at) => {
    const same = before.indexOf(now);
    const from = same === -1 ? before.findIndex((old) => isVersionOf(old, now)) : same;
    const old = before[from];
    return old && old.role !== "system" && (old.role !== "user" || !holdsSummary([old]))
      ? [{ at, from, now, old }]
      : [];
  });
}

function damageOf({ old, now }: KeptMessage, kept: readonly KeptMessage[]): string | undefined {
  if (old === now) return undefined;
  if (old.role !== now.role) return `has changed its role from ${old.role} to ${now.role}`;
  if (old.role === "tool" && now.role === "tool") return resultDamage(old, now);
  for (const call of toolCallsOf(now)) {
    const given = toolCallsOf(old).find(({ id }) => id === call.id);
    // A placeholder in the result shows that the call was cleared.
    const cleared = kept.some(
      (one) => one.now.role === "tool" && one.now.toolCallId === call.id && isPlaceholder(one.old, one.now),
    );
    const damage = given && !cleared && callDamage(given, call);
    if (damage) return damage;
  }
  // Text that went altogether belongs to `shows-everything`.
  return textOf(now) ? textDamage(textOf(old), textOf(now)) : undefined;
}

function disorder({ before, messages, calls }: CheckedFold, kept: readonly KeptMessage[]): string | undefined {
  for (const [index, { at, from, now }] of kept.entries()) {
    const twin = kept.slice(0, index).find((other) => other.from === from && textOf(other.now) === textOf(now));
    if (twin) return `Message ${from} stands twice, as messages ${twin.at} and ${at}.`;
    const previous = kept[index - 1];
    if (previous && previous.from > from)
      return `Message ${from} now comes after message ${previous.from}, which followed it.`;
  }
  const lastRemoved = before.findLastIndex(
    ({ role }, from) => role !== "system" && !kept.some((one) => one.from === from),
  );
  const summary = messages.findIndex((message, at) => holdsSummary([message]) && !kept.some((one) => one.at === at));
  // A summary of everything may follow the user's own messages.
  const covered = ({ old }: KeptMessage): boolean => {
    const shown = refsIn(summarised(calls));
    return old.role === "user" && [...refsIn([old])].every((marker) => shown.has(marker));
  };
  const newer = kept.find((one) => lastRemoved !== -1 && one.from > lastRemoved && one.at < summary && !covered(one));
  return newer && `The summary of the older messages (message ${summary}) comes after newer ones that were kept.`;
}

/** The agent has yet to read the results that end the conversation. */
function unreadResult(
  { before, messages, calls, target, job, readBack }: CheckedFold,
  kept: readonly KeptMessage[],
): Fault | undefined {
  const newest = kept.find(({ old }) => old.role === "tool" && old === before.at(-1));
  // Where an estimate is far off, as it may be in a varied conversation, a pruner cannot know that there is room.
  if (job.origin || !newest || !isPlaceholder(newest.old, newest.now)) return undefined;
  const shown = refsIn(summarised(calls));
  if (
    countTokens(messages) + countMessage(newest.old) > target ||
    [...refsIn([newest.old])].some((marker) => shown.has(marker) || readBack?.markers.has(marker))
  )
    return undefined;
  return {
    seen: `The newest tool result (message ${newest.from}) was replaced before the agent could read it, although it fits.`,
    advice: "Leave the last results as they are, unless they are too large to keep.",
  };
}

export const keepsIntact: Check = {
  passed: "Every kept message stood once and in its order, whole or visibly shortened.",
  advice: "Hand on a kept message as it is. Where you shorten one, say so in its text.",
  experiments: (subject) => [subject.once(subject.ordinary), subject.once(toolWork), busyEnd(subject)],
  borrowed: mostFolds,
  fault(fold) {
    if (!happened(fold)) return undefined;
    const kept = keptOf(fold);
    for (const one of kept) {
      const damage = damageOf(one, kept);
      if (damage) return `Message ${one.from}, kept as message ${one.at}, ${damage}.`;
    }
    const seen = disorder(fold, kept);
    return seen ? { seen, advice: ORDER_ADVICE } : unreadResult(fold, kept);
  },
};

import { contentKey } from "../conversation/compare.js";
import { type Message, textOf, toolCallsOf, user } from "../conversation/message.js";
import type { FoldRecord } from "../thread/record.js";
import { type FactFinder, traceLosses } from "../thread/trace.js";
import { factsIn, refsIn } from "./markers.js";
import type { CheckedFold } from "./record.js";

export interface UnseenLines {
  /** The index of the message in the fold's input. */
  index: number;
  message: Message;
  refs: string[];
}

/** The facts that a fold was given, and that are neither in its result nor can be read back. */
export function factsLost(fold: CheckedFold): string[] {
  return [...traceLosses([fold], factsIn).keys()].filter((marker) => !fold.readBack?.markers.has(marker));
}

/** The markers that a fold removed, that cannot be read back, and that no summariser had read by then. */
export function lostUnseen(
  fold: CheckedFold,
  earlier: readonly FoldRecord[],
  find: FactFinder<string> = refsIn,
): Set<string> {
  const losses = [...traceLosses([...earlier.filter(({ calls }) => calls.length > 0), fold], find)];
  const unseen = losses.flatMap(([marker, loss]) => (loss.fold === fold && !loss.summarised ? [marker] : []));
  return new Set(unseen.filter((marker) => !fold.readBack?.markers.has(marker)));
}

/** The part of a message that nothing stands for. A call or a result that is still in place stands for its text. */
function unplaced(message: Message, after: readonly Message[]): Message[] {
  const calls = new Set(after.flatMap(toolCallsOf).map(({ id }) => id));
  if (message.role !== "tool") {
    const removed = toolCallsOf(message).filter(({ id }) => !calls.has(id));
    return [user(textOf(message)), { role: "assistant", content: removed }];
  }
  const { toolCallId } = message;
  const inPlace = after.some((kept) => kept.role === "tool" && kept.toolCallId === toolCallId);
  return inPlace && calls.has(toolCallId) ? [] : [message];
}

/** The lines that a fold removed, that no placeholder stands for and that the summariser has not summarised. */
export function unseenLosses(fold: CheckedFold, earlier: readonly FoldRecord[] = []): UnseenLines[] {
  const unseen = lostUnseen(fold, earlier);
  return fold.before.flatMap((message, index) => {
    const refs = [...refsIn(unplaced(message, fold.messages))].filter((marker) => unseen.has(marker));
    return refs.length > 0 ? [{ index, message, refs }] : [];
  });
}

/** After each fold, the messages that the compactor wrote itself, placeholders in tool results aside. */
export function summariesAfter(folds: readonly FoldRecord[]): Message[][] {
  const written = new Set<string>();
  return folds.map(({ before, messages }) => {
    const given = new Set(before.map(textOf));
    const calls = new Set(before.flatMap(toolCallsOf).map(({ id }) => id));
    for (const message of messages) {
      const ids = message.role === "tool" ? [message.toolCallId] : toolCallsOf(message).map(({ id }) => id);
      if (!given.has(textOf(message)) && !ids.some((id) => calls.has(id))) written.add(contentKey(message));
    }
    return messages.filter((message) => written.has(contentKey(message)));
  });
}

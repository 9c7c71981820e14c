import { contentKey } from "../conversation/compare.js";
import { type Message, textOf, toolCallsOf, user } from "../conversation/message.js";
import { refsIn, summarised } from "./markers.js";
import type { CheckedFold } from "./run.js";

export interface UnseenLines {
  /** The index of the message in the fold's input. */
  index: number;
  message: Message;
  refs: string[];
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
export function unseenLosses(run: CheckedFold, earlier: readonly CheckedFold[] = []): UnseenLines[] {
  const covered = refsIn([...run.messages, ...summarised([...earlier, run].flatMap(({ calls }) => calls))]);
  return run.before.flatMap((message, index) => {
    const refs = [...refsIn(unplaced(message, run.messages))].filter((marker) => !covered.has(marker));
    return refs.length > 0 ? [{ index, message, refs }] : [];
  });
}

/** After each fold, the messages that the compactor wrote itself, placeholders in tool results aside. */
export function summariesAfter(runs: readonly CheckedFold[]): Message[][] {
  const written = new Set<string>();
  return runs.map(({ before, messages }) => {
    const given = new Set(before.map(textOf));
    const calls = new Set(before.flatMap(toolCallsOf).map(({ id }) => id));
    for (const message of messages) {
      const ids = message.role === "tool" ? [message.toolCallId] : toolCallsOf(message).map(({ id }) => id);
      if (!given.has(textOf(message)) && !ids.some((id) => calls.has(id))) written.add(contentKey(message));
    }
    return messages.filter((message) => written.has(contentKey(message)));
  });
}

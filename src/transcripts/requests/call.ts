import type { Place } from "../../cache/divergence.js";
import { type Message, textOf, toolCallsOf } from "../../conversation/message.js";
import type { BilledReply } from "../api-usage.js";
import type { ChangeBeforeTurn } from "../changes.js";

/** One call to a model, as a log of requests shows it. Equal messages are one object, from the log's `MessagePool`. */
export interface Call {
  line: number;
  bill: BilledReply;
  /** The whole prompt. Missing where the log does not hold it. */
  messages: readonly Message[] | undefined;
  reply: Message | undefined;
  /** The definitions of the tools, as any text that changes when they do. */
  tools?: string | undefined;
  /** The application's id for the conversation or session. */
  session?: string | undefined;
  trace?: string | undefined;
  seconds?: number | undefined;
  /** Set where the log itself shows that the call is no turn. */
  purpose?: "summary" | "aside" | undefined;
  /** What the log's writer found in the bytes sent. */
  found?: { change: ChangeBeforeTurn; place?: Place | undefined } | undefined;
}

/** Whether `message` is the application's copy of a model's `reply`. */
export function isCopy(message: Message | undefined, reply: Message): boolean {
  if (message?.role !== "assistant") return false;
  const [call] = toolCallsOf(reply);
  if (call && toolCallsOf(message).some(({ id }) => id === call.id)) return true;
  const text = textOf(message).trim();
  return text === textOf(reply).trim() && (text !== "" || !call);
}

/** The assistant's messages from `start` on. The Responses API spreads one reply over several. */
export function replyAt(messages: readonly Message[], start: number): Message[] {
  let end = start;
  while (messages[end]?.role === "assistant") end++;
  return messages.slice(start, end);
}

export function sharedLength(a: readonly Message[], b: readonly Message[]): number {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}

export function areSame(a: readonly Message[], b: readonly Message[]): boolean {
  return a.length === b.length && sharedLength(a, b) === a.length;
}

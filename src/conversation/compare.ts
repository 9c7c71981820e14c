import { type Message, partsOf, reasoningOf, textOf, toolCallsOf } from "./message.js";

/** What a message says, whatever object holds it. Reasoning is left out, since a fold may have to strip it. */
export function contentKey(message: Message): string {
  if (message.role === "tool") return `tool\0${message.toolCallId}\0${message.content}`;
  const calls = toolCallsOf(message).map((call) => `${call.id}\0${call.name}\0${call.arguments}`);
  const opaque = partsOf(message).flatMap((part) => (part.type === "opaque" ? [JSON.stringify(part.provider)] : []));
  return [message.role, textOf(message), ...calls, ...opaque].join("\0");
}

function reasoningKey(message: Message): string {
  return reasoningOf(message)
    .map(({ text }) => `${text}\0`)
    .join("");
}

/** How many leading messages two conversations would send alike. */
export function sharedPrefixLength(a: readonly Message[], b: readonly Message[]): number {
  const first = a.findIndex((message, index) => {
    const other = b[index];
    if (message === other) return false;
    return !other || contentKey(message) !== contentKey(other) || reasoningKey(message) !== reasoningKey(other);
  });
  return first === -1 ? a.length : first;
}

export function sameMessages(a: readonly Message[], b: readonly Message[]): boolean {
  return a.length === b.length && sharedPrefixLength(a, b) === a.length;
}

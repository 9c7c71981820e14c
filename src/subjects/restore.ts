import { fromOpenAIChat, toOpenAIChat } from "../conversation/chat-format.js";
import type { Message } from "../conversation/message.js";

/** Equal for a message and for what comes back when it is sent out in Chat format and returned untouched. */
function chatKeys(messages: readonly Message[]): string[] {
  const returned = fromOpenAIChat(toOpenAIChat(messages, { parts: true }));
  return toOpenAIChat(returned).map((message) => JSON.stringify(message));
}

/** Puts the originals in place of messages that came back unchanged, since a conversion loses signed and opaque blocks. */
export function restoreOriginals(returned: readonly Message[], originals: readonly Message[]): Message[] {
  const keys = chatKeys(returned);
  const originalKeys = chatKeys(originals);
  let prefix = 0;
  while (prefix < keys.length && keys[prefix] === originalKeys[prefix]) prefix++;
  const unused = new Map<string | undefined, Message[]>(originalKeys.map((key) => [key, []]));
  for (const [index, original] of originals.entries()) {
    if (index >= prefix) unused.get(originalKeys[index])?.push(original);
  }
  // Equal messages can recur with other signatures. Past the prefix, those that a fold keeps are the latest.
  const restored = [...originals.slice(0, prefix), ...returned.slice(prefix)];
  for (let index = restored.length - 1; index >= prefix; index--) {
    const original = unused.get(keys[index])?.pop();
    if (original) restored[index] = original;
  }
  return restored;
}

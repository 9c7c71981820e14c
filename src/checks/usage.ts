import type { Message, ToolSpec } from "../conversation/message.js";
import { countMessage, countTokens } from "../conversation/tokens.js";

/** Continues a context as a real loop would: each new reply carries its request's usage, and old ones keep theirs. */
export function continued(
  context: readonly Message[],
  added: readonly Message[],
  tools: readonly ToolSpec[],
): Message[] {
  let prompt = countTokens(context, tools);
  let cacheRead = 0;
  const stamped = added.map((message): Message => {
    const output = countMessage(message);
    const usage = { uncachedInput: prompt - cacheRead, cacheRead, cacheWrite: 0, output };
    if (message.role === "assistant") cacheRead = prompt;
    prompt += output;
    return message.role === "assistant" ? { ...message, usage } : message;
  });
  return [...context, ...stamped];
}

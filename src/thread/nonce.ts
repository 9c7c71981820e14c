import { fullTextOf, type Message, system } from "../conversation/message.js";
import { type Model, wrapModel } from "../models/model.js";

/** Opens the system prompt with the nonce, so that no other conversation shares its cached prefix. */
export function withNonce(messages: readonly Message[], nonce: string): Message[] {
  const [first, ...rest] = messages;
  const line = `Session ${nonce}.`;
  return first?.role === "system" ? [system(`${line}\n${first.content}`), ...rest] : [system(line), ...messages];
}

export function maskNonce(text: string, nonce: string): string {
  return text.replaceAll(nonce, "[nonce]");
}

/** Adds the nonce to a summariser's own prompts, which would otherwise be the same in another arm or run. */
export function isolated(model: Model, nonce: string): Model {
  return wrapModel(model, (request, send) => {
    const [first] = request.messages;
    if (first && fullTextOf(first).includes(nonce)) return send(request);
    const messages = withNonce(request.messages, nonce);
    const added = messages.length - request.messages.length;
    return send({ ...request, messages, cacheAfter: request.cacheAfter?.map((index) => index + added) });
  });
}

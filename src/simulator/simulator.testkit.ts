import { countText } from "../conversation/tokens.js";
import { requestBody } from "../models/client.js";
import { resolveProfile } from "../models/resolve.js";

/** The body that foldcheck would send to a model, by default with a marker at its end. */
export function bodyFor(id, request) {
  const profile = { ...resolveProfile(id), stream: false };
  const defaults = { maxOutputTokens: 100, cacheAfter: [request.messages.length - 1] };
  return requestBody({ ...defaults, ...request }, profile);
}

/** Text of at least `tokens` tokens, and at most a line more, that differs with `topic` from its first line on. */
export function prose(topic: string, tokens: number): string {
  const lines: string[] = [];
  for (let total = 0; total < tokens; total += countText(lines.at(-1) ?? "")) {
    lines.push(`Note ${lines.length} on ${topic} holds nothing of interest.\n`);
  }
  return lines.join("");
}

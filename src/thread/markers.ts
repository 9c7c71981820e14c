import { type Message, systemPromptLength } from "../conversation/message.js";

export const MARKER_PLACES = ["last", "system-and-last", "none"] as const;

/**
 * Where an agent marks each of its requests for the cache. A function gives the indexes of the marked messages.
 * With `none` the provider's default applies: Anthropic caches nothing, and OpenAI the whole prompt.
 */
export type CacheMarkers = (typeof MARKER_PLACES)[number] | ((messages: readonly Message[]) => readonly number[]);

export function markedMessages(markers: CacheMarkers, messages: readonly Message[]): readonly number[] | undefined {
  if (typeof markers === "function") return markers(messages);
  if (markers === "none") return undefined;
  const last = messages.length - 1;
  return markers === "last" ? [last] : [systemPromptLength(messages) - 1, last];
}

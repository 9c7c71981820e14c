import type { OpenAI } from "openai";
import type { JsonObject } from "../../conversation/message.js";
import type { ModelRequest } from "../model.js";
import type { Profile } from "../profile.js";
import { type ClientFor, sharedClients } from "./shared-clients.js";

export const openAIClient: ClientFor<OpenAI> = sharedClients(
  async (options) => new (await import("openai")).OpenAI(options),
);

export function bearer(apiKey: string): Record<string, string> {
  return { authorization: `Bearer ${apiKey}` };
}

/**
 * OpenAI's cache fields, and the messages to mark. Its implicit mode writes at the end of every request, at a premium,
 * so a request that wants no such write switches to explicit mode.
 */
export function openAICache(request: ModelRequest, profile: Profile): { fields: JsonObject; marked: Set<number> } {
  const { messages, cacheAfter, cacheKey } = request;
  const key: JsonObject = profile.dialect === "openai" && cacheKey ? { prompt_cache_key: cacheKey } : {};
  if (profile.cacheRules !== "openai-breakpoints" || !cacheAfter) return { fields: key, marked: new Set() };
  const last = messages.length - 1;
  // Only input takes a marker, so one on the model's own message moves back.
  const markable = cacheAfter
    .filter((index) => index !== last)
    .map((index) => messages.findLastIndex((message, at) => at <= index && message.role !== "assistant"));
  const mode: JsonObject = cacheAfter.includes(last) ? {} : { prompt_cache_options: { mode: "explicit" } };
  return { fields: { ...key, ...mode }, marked: new Set(markable) };
}

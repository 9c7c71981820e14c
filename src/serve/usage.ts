import { createParser } from "eventsource-parser";
import { type Api, isObject, type Json, type JsonObject } from "../conversation/message.js";
import { fieldsOf } from "../wire/body.js";

/** What a response said of its request. A figure that it did not give is absent. */
export interface Reported {
  promptTokens?: number;
  cacheRead?: number;
  error?: string;
}

function count(value: Json | undefined): number | undefined {
  return typeof value === "number" ? value : undefined;
}

function figuresOf(api: Api, usage: JsonObject): Reported {
  if (api === "messages") {
    // A compaction pass is left out of the totals. The first pass is the one that read the request.
    const pass = Array.isArray(usage.iterations) && isObject(usage.iterations[0]) ? usage.iterations[0] : usage;
    const [uncached, cacheRead] = [count(pass.input_tokens), count(pass.cache_read_input_tokens)];
    if (uncached === undefined) return {};
    return { promptTokens: uncached + (cacheRead ?? 0) + (count(pass.cache_creation_input_tokens) ?? 0), cacheRead };
  }
  const details = fieldsOf(usage.prompt_tokens_details ?? usage.input_tokens_details);
  return {
    promptTokens: count(usage.prompt_tokens ?? usage.input_tokens),
    cacheRead: count(usage.prompt_cache_hit_tokens ?? usage.cached_tokens ?? details.cached_tokens),
  };
}

function payloadOf(text: string): JsonObject {
  try {
    return fieldsOf(JSON.parse(text));
  } catch {
    // Such as "[DONE]", or a proxy's error page.
    return {};
  }
}

/** Reads the usage or the error out of a response's text, streamed or whole. */
export function readReported(api: Api, text: string, streamed: boolean): Reported {
  const payloads = streamed ? [] : [payloadOf(text)];
  if (streamed) createParser({ onEvent: ({ data }) => payloads.push(payloadOf(data)) }).feed(text);
  const usage: JsonObject = {};
  let error: Json | undefined;
  for (const payload of payloads) {
    const inner = fieldsOf(payload.response ?? payload.message);
    // Later figures are cumulative, and null means unchanged.
    for (const [name, value] of Object.entries(fieldsOf(payload.usage ?? inner.usage)))
      if (value !== null) usage[name] = value;
    error ??=
      fieldsOf(payload.error ?? inner.error).message ?? (payload.type === "error" ? payload.message : undefined);
  }
  return { ...figuresOf(api, usage), ...(typeof error === "string" && { error }) };
}

import { type Api, isObject, type JsonObject } from "../conversation/message.js";
import { InputError } from "../errors.js";
import type { ModelConfig } from "../models/config.js";
import { sumKnown } from "../models/prices.js";
import type { Profile } from "../models/profile.js";
import { resolveProfile } from "../models/resolve.js";
import { whyRefused } from "../simulator/why-refused.js";
import { fieldsOf, parseBody, parseJson } from "../wire/body.js";
import { describeBreak, describeLoss } from "./break-text.js";
import { type CacheBreak, createWatcher, type WatchedRequest } from "./watcher.js";

const BREAKS_SHOWN = 5;
const ANTHROPIC_BLOCKS: unknown[] = ["tool_use", "tool_result", "thinking", "redacted_thinking", "compaction"];

/** The body of a Messages, Chat Completions or Responses request, parsed or as JSON text, alone or with its time. */
export type SentRequest = object | string | { body: object | string; at?: number | Date };

export interface ExplainOptions {
  /** Whose cache rules and prices apply, such as `anthropic/claude-sonnet-5-5` or `sim/openai`. */
  model: string;
  config?: ModelConfig;
}

/** Simulated figures: no request is sent, and tokens are counted with o200k. */
export interface CacheExplanation {
  model: string;
  requests: number;
  /** True if nothing broke or would be refused, and some request read the cache. */
  kept: boolean;
  breaks: CacheBreak[];
  /** The requests that the provider would answer with an error, and why. */
  refusals: string[];
  lostTokens: number;
  lostUsd: number | null;
}

/** A body of plain text alone reads the same as Chat and as Messages. */
function apiOfBody({ input, system, messages }: JsonObject): Api {
  if (input !== undefined) return "responses";
  const blocks = [messages].flat().flatMap((message) => fieldsOf(message).content);
  const anthropic = system !== undefined || blocks.some((part) => ANTHROPIC_BLOCKS.includes(fieldsOf(part).type));
  return anthropic ? "messages" : "chat";
}

/** A body that both APIs could carry is held to the rules of the model's own. */
function refusalOf(api: Api, body: JsonObject, profile: Profile): string | undefined {
  const onlyChat = [body.messages, body.tools].flat().some((item) => {
    const { role, type } = fieldsOf(item);
    return role === "system" || role === "developer" || role === "tool" || type === "function";
  });
  const asMessages = api === "chat" && profile.api === "messages" && body.max_tokens !== undefined && !onlyChat;
  return whyRefused(asMessages ? "messages" : api, body, profile);
}

function read(sent: SentRequest, number: number, profile: Profile): WatchedRequest & { refusal?: string } {
  const { body, at } = (isObject(sent) && "body" in sent ? sent : { body: sent }) as { body: unknown; at?: unknown };
  try {
    const time = at === undefined ? undefined : Number(at);
    if (Number.isNaN(time)) throw new InputError("`at` must be a Date, or milliseconds since the epoch.");
    const parsed = parseJson(typeof body === "string" ? body : JSON.stringify(body ?? null));
    const api = apiOfBody(isObject(parsed) ? parsed : {});
    const request = parseBody(api, parsed);
    if (request.previous_response_id)
      throw new InputError("It uses previous_response_id, so its prompt is on the server and cannot be compared.");
    return { number, api, body: request, at: time, profile, refusal: refusalOf(api, parsed as JsonObject, profile) };
  } catch (error) {
    throw error instanceof InputError ? new InputError(`Request ${number}: ${error.message}`) : error;
  }
}

/** Finds where an agent's requests, in the order sent, would break a provider's prompt cache, and what that costs. */
export function explainCacheBreaks(requests: readonly SentRequest[], options: ExplainOptions): CacheExplanation {
  if (!Array.isArray(requests)) throw new InputError("Expected a list of request bodies, in the order they were sent.");
  if (typeof options?.model !== "string")
    throw new InputError('Name the model whose cache rules apply, such as { model: "sim/anthropic" }.');
  const profile = resolveProfile(options.model, options.config);
  const watcher = createWatcher();
  const watched = requests.map((sent, index) => read(sent, index + 1, profile));
  const refusals = watched.flatMap(({ number, refusal }) => (refusal ? `Request ${number}: ${refusal}` : []));
  const predictions = watched.map((request) => watcher.send(request));
  const breaks = predictions.flatMap(({ cacheBreak }) => cacheBreak ?? []);
  return {
    model: `${profile.provider}/${profile.name}`,
    requests: requests.length,
    kept: breaks.length + refusals.length === 0 && predictions.some(({ cacheRead }) => cacheRead > 0),
    breaks,
    refusals,
    lostTokens: breaks.reduce((sum, { lostTokens }) => sum + lostTokens, 0),
    lostUsd: sumKnown(breaks.map(({ lostUsd }) => lostUsd)),
  };
}

/** An explanation as text, for a matcher's message. */
export function describeExplanation(explanation: CacheExplanation): string {
  const { model, requests, kept, breaks, refusals, lostTokens, lostUsd } = explanation;
  const rules = `by the rules of ${model} (simulated)`;
  if (kept) return `The ${requests} requests keep the cache, ${rules}.`;
  if (refusals.length > 0)
    return [
      `${refusals.length} of ${requests} requests would be refused, ${rules}.`,
      ...refusals.slice(0, BREAKS_SHOWN),
    ].join("\n");
  if (requests < 2) return `It takes at least two requests to keep a cache, and the list holds ${requests}.`;
  if (breaks.length === 0) return `None of the ${requests} requests reads anything that another cached, ${rules}.`;
  const hidden = breaks.length - BREAKS_SHOWN;
  return [
    `${breaks.length} of ${requests} requests broke the cache, ${rules}. Lost: ${describeLoss(lostTokens, lostUsd)}`,
    ...breaks.slice(0, BREAKS_SHOWN).map(describeBreak),
    ...(hidden > 0 ? [`And ${hidden} more.`] : []),
  ].join("\n\n");
}

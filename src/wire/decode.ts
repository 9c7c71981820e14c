import { fromAnthropic } from "../conversation/anthropic-format.js";
import { fromOpenAIChat } from "../conversation/chat-format.js";
import { type Api, type Message, system } from "../conversation/message.js";
import { fromResponsesItems } from "../conversation/responses-format.js";
import type { ModelRequest } from "../models/model.js";
import { REASONING_LEVELS } from "../models/profile.js";
import { blocksOf, toolSpecOf, type WireBlock } from "./blocks.js";
import { type Body, effortOf, fieldsOf, isEffortOnly, outputBudgetOf, parseBody, toolChoiceOf } from "./body.js";

/** Stands in for the output budget of a request that names none. */
const DEFAULT_OUTPUT_TOKENS = 4096;

export interface DecodedRequest {
  api: Api;
  model: string;
  stream: boolean;
  request: ModelRequest;
  body: Body;
  blocks: WireBlock[];
}

function messagesOf(api: Api, body: Body): Message[] {
  if (api === "messages") {
    const messages = body.messages.map((message) => (isEffortOnly(message) ? { ...message, content: [] } : message));
    return fromAnthropic({ ...body, messages });
  }
  if (api === "chat") return fromOpenAIChat(body.messages);
  const messages = fromResponsesItems(body.messages);
  return body.instructions ? [system(String(body.instructions)), ...messages] : messages;
}

/** The messages that hold a marker, or nothing where the request leaves caching to the provider's default. */
function markedMessages(api: Api, body: Body, blocks: readonly WireBlock[]): number[] | undefined {
  const marked = new Set<number>();
  let index = -1;
  for (const block of blocks) {
    if (block.opens) index++;
    if (block.marker && index >= 0) marked.add(index);
  }
  const explicitOnly = fieldsOf(body.prompt_cache_options).mode === "explicit";
  if (marked.size === 0 && !explicitOnly && !body.cache_control) return undefined;
  if (body.cache_control || (api !== "messages" && !explicitOnly)) marked.add(index);
  return [...marked];
}

/** Reads a parsed request body. Throws an `InputError` that names the first malformed field. */
export function decodeRequest(api: Api, value: unknown): DecodedRequest {
  const body = parseBody(api, value);
  const messages = messagesOf(api, body);
  const blocks = blocksOf(api, body);
  const effort = effortOf(body);
  const reasoning = effort === "none" ? "off" : REASONING_LEVELS.find((level) => level === effort);
  const cacheAfter = markedMessages(api, body, blocks);
  const request: ModelRequest = {
    messages,
    maxOutputTokens: outputBudgetOf(body) ?? DEFAULT_OUTPUT_TOKENS,
    ...(body.tools.length > 0 && { tools: body.tools.map(toolSpecOf) }),
    ...(toolChoiceOf(body) === "none" && { toolChoice: "none" }),
    ...(reasoning && { reasoning }),
    ...(typeof body.prompt_cache_key === "string" && { cacheKey: body.prompt_cache_key }),
    ...(cacheAfter && { cacheAfter }),
  };
  return { api, model: body.model, stream: body.stream === true, request, body, blocks };
}

import { toOpenAIChat } from "../conversation/chat-format.js";
import type { AssistantMessage, JsonObject } from "../conversation/message.js";
import type { StopReason } from "../models/model.js";
import { promptTokens } from "../models/usage.js";
import type { Envelope, ReplyFormat, ServedReply } from "./format.js";

const STOPS: Record<StopReason, string> = {
  end: "stop",
  length: "length",
  "tool-calls": "tool_calls",
  refusal: "content_filter",
};

export function chatMessage(message: AssistantMessage): JsonObject {
  return toOpenAIChat([message])[0] as JsonObject;
}

function chatUsage({ usage, cacheReported = true, reasoningTokens }: ServedReply, { dialect }: Envelope): JsonObject {
  const prompt = promptTokens(usage);
  const cache: JsonObject =
    dialect === "deepseek"
      ? {
          prompt_tokens_details: { cached_tokens: usage.cacheRead },
          prompt_cache_hit_tokens: usage.cacheRead,
          prompt_cache_miss_tokens: prompt - usage.cacheRead,
        }
      : { prompt_tokens_details: { cached_tokens: usage.cacheRead, cache_write_tokens: usage.cacheWrite } };
  return {
    prompt_tokens: prompt,
    completion_tokens: usage.output,
    total_tokens: prompt + usage.output,
    ...(cacheReported && cache),
    ...(reasoningTokens !== undefined && { completion_tokens_details: { reasoning_tokens: reasoningTokens } }),
  };
}

function heading({ id, model, at, extra }: Envelope, object: string): JsonObject {
  return { id: `chatcmpl-${id}`, object, created: Math.floor(at / 1000), model, ...extra };
}

function whole(reply: ServedReply, envelope: Envelope): JsonObject {
  const choice = { index: 0, message: chatMessage(reply.message), logprobs: null, finish_reason: STOPS[reply.stop] };
  return { ...heading(envelope, "chat.completion"), choices: [choice], usage: chatUsage(reply, envelope) };
}

function stream(reply: ServedReply, envelope: Envelope): string[] {
  const { content, tool_calls = [], ...opening } = chatMessage(reply.message);
  const deltas: JsonObject[] = [
    { ...opening, content: content === null ? null : "" },
    ...(content ? [{ content }] : []),
    ...(tool_calls as JsonObject[]).map((call, index) => ({ tool_calls: [{ index, ...call }] })),
  ];
  const usage = chatUsage(reply, envelope);
  // DeepSeek always sends usage, and with the finish reason.
  const inline = envelope.dialect === "deepseek";
  const chunks: JsonObject[] = [
    ...deltas.map((delta) => ({ choices: [{ index: 0, delta, finish_reason: null }] })),
    { choices: [{ index: 0, delta: {}, finish_reason: STOPS[reply.stop] }], ...(inline && { usage }) },
    ...(inline || envelope.streamUsage === false ? [] : [{ choices: [], usage }]),
  ];
  const head = heading(envelope, "chat.completion.chunk");
  return [...chunks.map((chunk) => `data: ${JSON.stringify({ ...head, ...chunk })}\n\n`), "data: [DONE]\n\n"];
}

export const chatFormat: ReplyFormat = { whole, stream };

import { type ChatMessage, toOpenAIChat } from "../../conversation/chat-format.js";
import type { JsonObject } from "../../conversation/message.js";
import { BREAKPOINT } from "../../conversation/responses-format.js";
import type { ModelRequest } from "../model.js";
import type { Profile } from "../profile.js";
import { type BuiltRequest, levelOf } from "./adapter.js";
import { openAICache } from "./openai-shared.js";

/** Drops the fields that are ours or another provider's. */
function inDialect(message: ChatMessage, { dialect }: Profile): JsonObject {
  if (message.role === "tool") return { role: "tool", tool_call_id: message.tool_call_id, content: message.content };
  if (message.role !== "assistant") return message;
  const { reasoning_content, ...plain } = message;
  // With tools, DeepSeek wants the field on every assistant message, empty or not.
  if (dialect === "deepseek") return { ...plain, reasoning_content: reasoning_content ?? "" } as JsonObject;
  return (dialect === "openai" || dialect === "openrouter" ? plain : message) as JsonObject;
}

function reasoningFields(request: ModelRequest, profile: Profile): JsonObject {
  if (profile.reasoningStyle === "none") return {};
  const level = levelOf(request, profile);
  const effort = level === "off" ? "none" : level;
  if (profile.dialect === "openrouter") return { reasoning: { effort } };
  if (profile.dialect !== "deepseek") return { reasoning_effort: effort };
  return level === "off"
    ? { thinking: { type: "disabled" } }
    : { thinking: { type: "enabled" }, reasoning_effort: level };
}

export function buildChatRequest(request: ModelRequest, profile: Profile): BuiltRequest {
  const { tools = [], toolChoice } = request;
  const cache = openAICache(request, profile);
  const claudeMarkers = profile.cacheRules === "anthropic";
  const marked = claudeMarkers ? new Set(request.cacheAfter) : cache.marked;
  const marker = claudeMarkers ? { cache_control: { type: "ephemeral" } } : BREAKPOINT;
  const messages = toOpenAIChat(request.messages).map((message, index) => ({
    ...inDialect(message, profile),
    ...(marked.has(index) && message.content && { content: [{ type: "text", text: message.content, ...marker }] }),
  }));
  const maxOutputTokens = Math.min(request.maxOutputTokens, profile.maxOutput);
  const body = {
    model: profile.name,
    messages,
    ...(tools.length > 0 && {
      tools: tools.map(({ name, description, parameters }) => ({
        type: "function",
        function: { name, description, parameters },
      })),
      ...(toolChoice === "none" && { tool_choice: "none" }),
    }),
    [profile.dialect === "openai" ? "max_completion_tokens" : "max_tokens"]: maxOutputTokens,
    ...reasoningFields(request, profile),
    ...cache.fields,
    ...(profile.stream && { stream: true, stream_options: { include_usage: true } }),
  };
  return { body: body as JsonObject, maxOutputTokens };
}

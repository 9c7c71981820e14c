import { ATTACHMENT_PART, wireParts } from "../../conversation/attachment-parts.js";
import { attachmentsOf } from "../../conversation/attachments.js";
import { type ChatMessage, toOpenAIChat } from "../../conversation/chat-format.js";
import type { JsonObject, Message } from "../../conversation/message.js";
import { BREAKPOINT } from "../../conversation/responses-format.js";
import type { ModelRequest } from "../model.js";
import { type Profile, thinkingBudget } from "../profile.js";
import { type BuiltRequest, levelOf, outputBudget } from "./adapter.js";
import { openAICache } from "./openai-shared.js";
import { openAIFormat, toolChoiceField } from "./reply-constraints.js";

/** Gemini 3 refuses a turn whose first call is unsigned. This stands in on the calls that it did not make. */
const UNSIGNED = { extra_content: { google: { thought_signature: "skip_thought_signature_validator" } } };

/** Drops the fields that are ours or another provider's. */
function inDialect(message: ChatMessage, { dialect, reasoningField }: Profile): JsonObject {
  if (message.role === "tool") return { role: "tool", tool_call_id: message.tool_call_id, content: message.content };
  if (message.role !== "assistant") return { role: message.role, content: message.content };
  const { reasoning_content, ...plain } = message;
  if (reasoningField)
    return { ...plain, ...(reasoning_content && { [reasoningField]: reasoning_content }) } as JsonObject;
  // With tools, DeepSeek wants the field on every assistant message, empty or not.
  if (dialect === "deepseek") return { ...plain, reasoning_content: reasoning_content ?? "" } as JsonObject;
  if (dialect !== "gemini") return (dialect === "openai" || dialect === "openrouter" ? plain : message) as JsonObject;
  const tool_calls = plain.tool_calls?.map((call, index) =>
    index > 0 || call.extra_content ? call : { ...call, ...UNSIGNED },
  );
  return { ...plain, ...(tool_calls && { tool_calls }) } as JsonObject;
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

/** Only a user message can hold an image here, so those of a turn's tool results follow the last result in one. */
function chatMessages(
  messages: readonly Message[],
  profile: Profile,
  markerAt: (index: number) => JsonObject | undefined,
): JsonObject[] {
  const fromResults: JsonObject[] = [];
  return toOpenAIChat(messages).flatMap((chat, index): JsonObject[] => {
    const message = messages[index] as Message;
    const marker = markerAt(index);
    const marked = (parts: JsonObject[]): JsonObject[] => parts.with(-1, { ...parts.at(-1), ...marker });
    const plain = inDialect(chat, profile);
    if (message.role === "user" && message.attachments?.length)
      return [{ ...plain, content: marked(wireParts("chat", message)) }];
    fromResults.push(...attachmentsOf(message).map(ATTACHMENT_PART.chat));
    if (fromResults.length > 0 && messages[index + 1]?.role !== "tool")
      return [plain, { role: "user", content: marked(fromResults.splice(0)) }];
    return [marker && chat.content ? { ...plain, content: marked([{ type: "text", text: chat.content }]) } : plain];
  });
}

export function buildChatRequest(request: ModelRequest, profile: Profile): BuiltRequest {
  const { tools = [], responseFormat } = request;
  const cache = openAICache(request, profile);
  const claudeMarkers = profile.cacheRules === "anthropic";
  const marked = claudeMarkers ? new Set(request.cacheAfter) : cache.marked;
  const marker = claudeMarkers ? { cache_control: { type: "ephemeral" } } : BREAKPOINT;
  const messages = chatMessages(request.messages, profile, (index) => (marked.has(index) ? marker : undefined));
  const thinking = profile.thinkingOnTop ? thinkingBudget(levelOf(request, profile)) : 0;
  const maxOutputTokens = outputBudget(request, profile, thinking);
  const body = {
    model: profile.name,
    messages,
    ...(tools.length > 0 && {
      tools: tools.map(({ name, description, parameters }) => ({
        type: "function",
        function: { name, description, parameters },
      })),
      ...toolChoiceField("chat", request),
    }),
    ...(responseFormat && { response_format: openAIFormat("chat", responseFormat) }),
    [profile.dialect === "openai" ? "max_completion_tokens" : "max_tokens"]: maxOutputTokens,
    ...reasoningFields(request, profile),
    ...cache.fields,
    ...(profile.stream && { stream: true, stream_options: { include_usage: true } }),
  };
  return { body: body as JsonObject, maxOutputTokens };
}

import { toAnthropic } from "../conversation/anthropic-format.js";
import type { AssistantMessage, JsonObject } from "../conversation/message.js";
import type { StopReason } from "../models/model.js";
import { fieldsOf } from "./body.js";
import { type Envelope, namedEvent, type ReplyFormat, type ServedReply } from "./format.js";

const STOPS: Record<StopReason, string> = {
  end: "end_turn",
  length: "max_tokens",
  "tool-calls": "tool_use",
  refusal: "refusal",
};

export function messagesContent({ content }: AssistantMessage): JsonObject[] {
  return content.flatMap((part): JsonObject[] => {
    if (part.type === "reasoning" && part.provider?.api !== "messages")
      return [{ type: "thinking", thinking: part.text, signature: "" }];
    if (part.type === "text") return [{ type: "text", text: part.text }];
    return toAnthropic([{ role: "assistant", content: [part] }]).messages[0]?.content ?? [];
  });
}

export function messagesUsage({
  usage,
  cacheReported = true,
  longWrite = 0,
  reasoningTokens,
}: ServedReply): JsonObject {
  return {
    input_tokens: usage.uncachedInput,
    ...(cacheReported && {
      cache_creation_input_tokens: usage.cacheWrite,
      cache_read_input_tokens: usage.cacheRead,
      cache_creation: { ephemeral_5m_input_tokens: usage.cacheWrite - longWrite, ephemeral_1h_input_tokens: longWrite },
    }),
    output_tokens: usage.output,
    ...(reasoningTokens !== undefined && { output_tokens_details: { thinking_tokens: reasoningTokens } }),
  };
}

function whole(reply: ServedReply, { id, model, extra }: Envelope): JsonObject {
  return {
    id: `msg_${id}`,
    type: "message",
    role: "assistant",
    model,
    content: messagesContent(reply.message),
    stop_reason: STOPS[reply.stop],
    stop_sequence: null,
    ...(reply.refusalCategory && {
      stop_details: { type: "refusal", category: reply.refusalCategory, explanation: null },
    }),
    usage: messagesUsage(reply),
    ...extra,
  };
}

/** A block as it starts, followed by the deltas that fill it. */
function inPieces(block: JsonObject): JsonObject[] {
  const { text = "", thinking = "", signature = "", content = "" } = block;
  switch (block.type) {
    case "text":
      return [
        { ...block, text: "" },
        { type: "text_delta", text },
      ];
    case "tool_use":
      return [
        { ...block, input: {} },
        { type: "input_json_delta", partial_json: JSON.stringify(block.input) },
      ];
    case "thinking":
      return [
        { ...block, thinking: "", signature: "" },
        { type: "thinking_delta", thinking },
        { type: "signature_delta", signature },
      ];
    case "compaction":
      return [
        { ...block, content: null },
        { type: "compaction_delta", content },
      ];
    default:
      return [block];
  }
}

function stream(reply: ServedReply, envelope: Envelope): string[] {
  const { content, stop_reason = null, stop_details, context_management, ...message } = whole(reply, envelope);
  const { cache_creation: _onlyAtStart, ...usage } = fieldsOf(message.usage);
  const blocks = (content as JsonObject[]).flatMap((block, index): JsonObject[] => {
    const [content_block = block, ...deltas] = inPieces(block);
    return [
      { type: "content_block_start", index, content_block },
      ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
      { type: "content_block_stop", index },
    ];
  });
  const opening = { content: [], stop_reason: null, usage: { ...fieldsOf(message.usage), output_tokens: 0 } };
  const events: JsonObject[] = [
    { type: "message_start", message: { ...message, ...opening } },
    ...blocks,
    {
      type: "message_delta",
      delta: { stop_reason, stop_sequence: null, ...(stop_details ? { stop_details } : {}) },
      usage,
      ...(context_management ? { context_management } : {}),
    },
    { type: "message_stop" },
  ];
  return events.map(namedEvent);
}

export const messagesFormat: ReplyFormat = { whole, stream };

import type { AssistantMessage, JsonObject } from "../conversation/message.js";
import { promptTokens } from "../models/usage.js";
import { type Envelope, namedEvent, type ReplyFormat, type ServedReply } from "./format.js";

export function responsesOutput({ content }: AssistantMessage, id: string): JsonObject[] {
  return content.flatMap((part, index): JsonObject[] => {
    const own = part.provider?.api === "responses" ? part.provider.block : undefined;
    const stem = `${id}${index}`;
    if (part.type === "opaque") return own ? [own] : [];
    if (part.type === "reasoning")
      return [own ?? { id: `rs_${stem}`, type: "reasoning", summary: [{ type: "summary_text", text: part.text }] }];
    if (part.type === "tool-call") {
      const call = { call_id: part.id, name: part.name, arguments: part.arguments };
      return [{ id: `fc_${stem}`, type: "function_call", status: "completed", ...own, ...call }];
    }
    const text = { type: "output_text", text: part.text, annotations: [] };
    return [{ id: `msg_${stem}`, type: "message", status: "completed", ...own, role: "assistant", content: [text] }];
  });
}

export function responsesUsage(reply: ServedReply): JsonObject {
  const { usage, cacheReported = true, longWrite = 0, reasoningTokens = 0 } = reply;
  const details = {
    cached_tokens: usage.cacheRead,
    cache_write_tokens: usage.cacheWrite,
    cache_write_tokens_details: { ttl_30m_tokens: usage.cacheWrite - longWrite, ttl_12h_tokens: longWrite },
  };
  return {
    input_tokens: promptTokens(usage),
    ...(cacheReported && { input_tokens_details: details }),
    output_tokens: usage.output,
    output_tokens_details: { reasoning_tokens: reasoningTokens },
    total_tokens: promptTokens(usage) + usage.output,
  };
}

function whole(reply: ServedReply, { id, model, at, extra }: Envelope): JsonObject {
  const reason = { length: "max_output_tokens", refusal: "content_filter", end: "", "tool-calls": "" }[reply.stop];
  return {
    id: `resp_${id}`,
    object: "response",
    created_at: Math.floor(at / 1000),
    status: reason ? "incomplete" : "completed",
    error: null,
    incomplete_details: reason ? { reason } : null,
    model,
    output: responsesOutput(reply.message, id),
    usage: responsesUsage(reply),
    ...extra,
  };
}

function textEvents(part: JsonObject, where: JsonObject, names: { part: string; text: string }): JsonObject[] {
  const { text = "" } = part;
  return [
    { type: `response.${names.part}.added`, ...where, part: { ...part, text: "" } },
    { type: `response.${names.text}.delta`, ...where, delta: text },
    { type: `response.${names.text}.done`, ...where, text },
    { type: `response.${names.part}.done`, ...where, part },
  ];
}

/** An item as it starts, followed by the events that fill it. */
function inPieces(item: JsonObject): JsonObject[] {
  if (item.type === "message") {
    const names = { part: "content_part", text: "output_text" };
    const parts = (item.content as JsonObject[]).flatMap((part, at) => textEvents(part, { content_index: at }, names));
    return [{ ...item, status: "in_progress", content: [] }, ...parts];
  }
  if (item.type === "reasoning") {
    const names = { part: "reasoning_summary_part", text: "reasoning_summary_text" };
    const summary = (item.summary ?? []) as JsonObject[];
    return [{ ...item, summary: [] }, ...summary.flatMap((part, at) => textEvents(part, { summary_index: at }, names))];
  }
  if (item.type !== "function_call") return [item];
  const { name = "", arguments: input = "" } = item;
  return [
    { ...item, status: "in_progress", arguments: "" },
    { type: "response.function_call_arguments.delta", delta: input },
    { type: "response.function_call_arguments.done", name, arguments: input },
  ];
}

function stream(reply: ServedReply, envelope: Envelope): string[] {
  const response = whole(reply, envelope);
  const started = { ...response, status: "in_progress", incomplete_details: null, output: [], usage: null };
  const items = (response.output as JsonObject[]).flatMap((item, output_index): JsonObject[] => {
    const [added = item, ...events] = inPieces(item);
    return [
      { type: "response.output_item.added", output_index, item: added },
      ...events.map((event) => ({ ...event, item_id: item.id ?? null, output_index })),
      { type: "response.output_item.done", output_index, item },
    ];
  });
  const events: JsonObject[] = [
    { type: "response.created", response: started },
    { type: "response.in_progress", response: started },
    ...items,
    { type: `response.${response.status}`, response },
  ];
  return events.map((event, sequence_number) => namedEvent({ ...event, sequence_number }));
}

export const responsesFormat: ReplyFormat = { whole, stream };

import { z } from "zod";
import { parseInput } from "../errors.js";
import { wireParts } from "./attachment-parts.js";
import { attachmentsOf } from "./attachments.js";
import { contentSchema, contentTextSchema } from "./chat-format.js";
import { type AssistantMessage, type JsonObject, jsonObjectSchema, type Message, type Part } from "./message.js";
import { type Fields, fieldsIn, withNotes } from "./notes.js";

export const BREAKPOINT = { prompt_cache_breakpoint: { mode: "explicit" } };

function assistantItems({ content }: AssistantMessage): JsonObject[] {
  const own = (part: Part): JsonObject | undefined =>
    part.provider?.api === "responses" ? part.provider.block : undefined;
  // An item's id ties it to the reasoning before it, and either without the other is a 400.
  const lastAnswer = content.findLastIndex((part) => part.type !== "reasoning");
  const parts = content.slice(0, lastAnswer + 1);
  const hasReasoning = parts.some((part) => part.type === "reasoning" && own(part));
  return parts.flatMap((part): JsonObject[] => {
    const block = own(part);
    if (part.type === "reasoning" || part.type === "opaque") return block ? [block] : [];
    const { id, ...fields } = block ?? {};
    const kept = { ...(hasReasoning && id !== undefined && { id }), ...fields };
    if (part.type === "tool-call") {
      return [{ type: "function_call", ...kept, call_id: part.id, name: part.name, arguments: part.arguments }];
    }
    return [{ type: "message", ...kept, role: "assistant", content: [{ type: "output_text", text: part.text }] }];
  });
}

/** Converts to Responses input items, with an explicit breakpoint on each input message of `marked`. */
export function toResponsesInput(messages: readonly Message[], marked: ReadonlySet<number> = new Set()): JsonObject[] {
  return messages.flatMap((message, index): JsonObject[] => {
    if (message.role === "assistant") return assistantItems(message);
    const attached = attachmentsOf(message).length > 0;
    const parts: JsonObject[] = attached
      ? wireParts("responses", message)
      : [{ type: "input_text", text: message.content }];
    const content = marked.has(index) ? parts.with(-1, { ...parts.at(-1), ...BREAKPOINT }) : parts;
    if (message.role !== "tool")
      return [{ type: "message", role: message.role === "system" ? "developer" : "user", content }];
    const output = marked.has(index) || attached ? content : message.content;
    return [{ type: "function_call_output", call_id: message.toolCallId, output }];
  });
}

const messageItemSchema = z.object({
  role: z.enum(["system", "developer", "user", "assistant"]),
  content: contentSchema,
});
const callSchema = z.object({ call_id: z.string(), name: z.string(), arguments: z.string() });
const outputSchema = z.object({ call_id: z.string(), output: contentSchema });
const reasoningSchema = z.object({ summary: contentTextSchema, content: contentTextSchema });

export function fromResponsesItem(item: JsonObject, place: string): Message | Part {
  const { id, phase } = item;
  const fields = { ...(id ? { id } : {}), ...(phase ? { phase } : {}) };
  const kept = Object.keys(fields).length > 0 ? { provider: { api: "responses" as const, block: fields } } : {};
  switch (item.type ?? "message") {
    case "message": {
      const { role, content } = parseInput(messageItemSchema, item, place);
      if (role === "assistant") return { type: "text", text: content.content, ...kept };
      return role === "user" ? { role, ...content } : { role: "system", content: content.content };
    }
    case "function_call": {
      const call = parseInput(callSchema, item, place);
      return { type: "tool-call", id: call.call_id, name: call.name, arguments: call.arguments, ...kept };
    }
    case "function_call_output": {
      const { call_id, output } = parseInput(outputSchema, item, place);
      return { role: "tool", toolCallId: call_id, ...output };
    }
    case "reasoning": {
      const { summary, content } = parseInput(reasoningSchema, item, place);
      return { type: "reasoning", text: content || summary, provider: { api: "responses", block: item } };
    }
    default:
      return { type: "opaque", provider: { api: "responses", block: item } };
  }
}

/**
 * Converts Responses items. A run of the model's items becomes one assistant message. `first` is the position of the
 * first item, for errors.
 */
export function fromResponsesItems(items: unknown, first = 0): Message[] {
  const messages: Message[] = [];
  parseInput(z.array(jsonObjectSchema), items, "Not a list of Responses items").forEach(
    ({ foldcheck, ...item }, index) => {
      const { usage, empty, ...notes } = fieldsIn(foldcheck) as Fields & Pick<AssistantMessage, "usage">;
      const converted = withNotes(fromResponsesItem(item, `Not a Responses item, at position ${first + index}`), notes);
      const last = messages.at(-1);
      if ("role" in converted) messages.push(converted);
      else if (last?.role === "assistant") last.content.push(converted);
      else messages.push({ role: "assistant", content: empty ? [] : [converted], ...(usage && { usage }) });
    },
  );
  return messages;
}

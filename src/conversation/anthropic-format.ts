import { z } from "zod";
import { parseInput } from "../errors.js";
import { wireParts } from "./attachment-parts.js";
import { attachmentIn, attachmentsOf } from "./attachments.js";
import { contentSchema, contentTextSchema } from "./chat-format.js";
import {
  type JsonObject,
  jsonObjectSchema,
  type Message,
  type Part,
  systemPromptLength,
  textOf,
  toolInput,
} from "./message.js";

/** The `system` and `messages` fields of an Anthropic Messages request. */
export interface AnthropicConversation {
  system?: JsonObject[];
  messages: { role: "user" | "assistant" | "system"; content: JsonObject[] }[];
}

const CACHE_MARKER = { cache_control: { type: "ephemeral" } };

/** Anthropic refuses text blocks that are empty or blank. */
function textBlocks(text: string): JsonObject[] {
  return text.trim() === "" ? [] : [{ type: "text", text }];
}

function partBlocks(part: Part): JsonObject[] {
  if (part.type === "text") return textBlocks(part.text);
  if (part.type === "tool-call")
    return [{ type: "tool_use", id: part.id, name: part.name, input: toolInput(part.arguments) }];
  // Reasoning without this API's signature would be a 400.
  return part.provider?.api === "messages" ? [part.provider.block] : [];
}

function messageBlocks(message: Message): JsonObject[] {
  if (message.role === "assistant") return message.content.flatMap(partBlocks);
  const parts = attachmentsOf(message).length > 0 ? wireParts("messages", message) : undefined;
  if (message.role !== "tool") return parts ?? textBlocks(message.content);
  const content = parts ?? (message.content || (message.isError ? "(no output)" : ""));
  return [
    { type: "tool_result", tool_use_id: message.toolCallId, content, ...(message.isError && { is_error: true }) },
  ];
}

/** Converts, and puts a cache marker on the last block that can take one in each message of `marked`. */
export function toMarkedAnthropic(messages: readonly Message[], marked: ReadonlySet<number>): AnthropicConversation {
  const promptLength = systemPromptLength(messages);
  const system: JsonObject[] = [];
  const turns: AnthropicConversation["messages"] = [];
  messages.forEach((message, index) => {
    const blocks = messageBlocks(message);
    const markable = marked.has(index) ? blocks.findLastIndex((block) => !String(block.type).endsWith("thinking")) : -1;
    if (markable !== -1) blocks[markable] = { ...blocks[markable], ...CACHE_MARKER };
    const role = message.role === "tool" ? "user" : message.role;
    const last = turns.at(-1);
    if (index < promptLength) system.push(...blocks);
    else if (last?.role === role) last.content.push(...blocks);
    else if (blocks.length > 0) turns.push({ role, content: blocks });
  });
  return { ...(system.length > 0 && { system }), messages: turns };
}

/** Converts to Anthropic's `system` and `messages`. Neighbours of one role are merged, and unsigned reasoning is left out. */
export function toAnthropic(messages: readonly Message[]): AnthropicConversation {
  return toMarkedAnthropic(messages, new Set());
}

const blocksSchema = z
  .union([z.string(), z.array(jsonObjectSchema)])
  .transform((content): JsonObject[] => (typeof content === "string" ? [{ type: "text", text: content }] : content));
const conversationSchema = z.object({
  system: contentTextSchema,
  messages: z.array(z.object({ role: z.enum(["user", "assistant", "system"]), content: blocksSchema })),
});
const textSchema = z.object({ text: z.string() });
const toolUseSchema = z.object({ id: z.string(), name: z.string(), input: z.json() });
const toolResultSchema = z.object({
  tool_use_id: z.string(),
  content: contentSchema,
  is_error: z.boolean().nullish(),
});

export function fromAnthropicBlock(marked: JsonObject, place: string): Part {
  const { cache_control: _marker, ...block } = marked;
  const provider = { api: "messages" as const, block };
  switch (block.type) {
    case "text":
      return { type: "text", text: parseInput(textSchema, block, place).text };
    case "tool_use": {
      const { id, name, input } = parseInput(toolUseSchema, block, place);
      return { type: "tool-call", id, name, arguments: JSON.stringify(input) };
    }
    case "thinking":
    case "redacted_thinking":
      return { type: "reasoning", text: typeof block.thinking === "string" ? block.thinking : "", provider };
    default:
      return { type: "opaque", ...(typeof block.content === "string" && { text: block.content }), provider };
  }
}

/** Converts Anthropic's `system` and `messages`. Throws an error that names the first malformed field. */
export function fromAnthropic(conversation: unknown): Message[] {
  const { system, messages } = parseInput(conversationSchema, conversation, "Not an Anthropic Messages conversation");
  const converted = messages.flatMap(({ role, content }, index): Message[] => {
    const place = `Not an Anthropic content block, in message ${index}`;
    if (role === "assistant") return [{ role, content: content.map((block) => fromAnthropicBlock(block, place)) }];
    return content.map((block): Message => {
      if (block.type !== "tool_result") {
        const text = textOf({ role: "assistant", content: [fromAnthropicBlock(block, place)] });
        if (block.type === "text") return { role, content: text };
        const placeholder = `[${block.type}]`;
        const attachment = role === "user" && attachmentIn(block);
        return { role, content: placeholder, ...(attachment && { attachments: [{ ...attachment, placeholder }] }) };
      }
      const { tool_use_id, content, is_error } = parseInput(toolResultSchema, block, place);
      return { role: "tool", toolCallId: tool_use_id, ...content, ...(is_error && { isError: true }) };
    });
  });
  return system ? [{ role: "system", content: system }, ...converted] : converted;
}

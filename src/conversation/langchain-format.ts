import { z } from "zod";
import { parseInput } from "../errors.js";
import { ATTACHMENT_PART } from "./attachment-parts.js";
import { type Content, piecesOf } from "./attachments.js";
import {
  type AssistantMessage,
  type JsonObject,
  type Message,
  type Part,
  type ToolCall,
  toolInput,
} from "./message.js";
import { type Fields, fieldsIn, noted, notesFor, withNotes } from "./notes.js";
import { type MessageFormat, partSchema, plainPiece, readContent } from "./round-trip.js";
import { toolNames } from "./tool-pairs.js";

/** The roles that LangChain also takes, and the types that they stand for. */
const TYPES: Fields = { user: "human", assistant: "ai", developer: "system" };
const FIELDS = (
  "content id name role additional_kwargs response_metadata tool_calls invalid_tool_calls usage_metadata " +
  "tool_call_id status artifact metadata"
).split(" ");

function isEmpty(value: unknown): boolean {
  const isPlain = Array.isArray(value) || value?.constructor === Object;
  return value === undefined || value === null || (isPlain && Object.keys(fieldsIn(value)).length === 0);
}

/** `toJSON()` wraps each object of the user's that has a key `lc`, so that it is not taken for a class. */
function unescaped(value: unknown): unknown {
  return JSON.parse(JSON.stringify(value), (_key, inner) => inner?.__lc_escaped__ ?? inner);
}

/**
 * A LangChain message as its `type` and its constructor's fields, without the empty ones. It takes the message itself,
 * its `toJSON()`, its stored form `{ type, data }`, or Python's `model_dump()`.
 */
export function langChainFields(message: unknown): Fields {
  const outer = fieldsIn(message);
  const serialised = outer.type === "constructor" && Array.isArray(outer.id) ? String(outer.id.at(-1)) : undefined;
  const stored = serialised ? outer.kwargs : outer.data;
  const fields = stored ? fieldsIn(unescaped(stored)) : outer;
  // Before version 1, only a method gave a message's type.
  const own = typeof outer._getType === "function" ? outer._getType() : outer.type;
  const named = String(serialised ?? own ?? fields.role)
    .replace(/Message(Chunk)?$/, "")
    .toLowerCase();
  const type = named === "generic" || named === "chat" ? String(fields.role) : named;
  const kept = FIELDS.filter((name) => name === "content" || !isEmpty(fields[name]));
  return { type: TYPES[type] ?? type, ...Object.fromEntries(kept.map((name) => [name, fields[name]])) };
}

const tokens = z.number().default(0);
const callSchema = z.looseObject({ id: z.string().nullish(), name: z.string().nullish() });
const textBlock = z.string().transform((text) => ({ type: "text", text }));
const content = z.preprocess(
  (given) => (typeof given === "string" ? [given].filter(Boolean) : given),
  z.array(z.union([textBlock, partSchema])),
);
const messageSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("system"), content }),
  z.object({ type: z.literal("human"), content }),
  z.object({ type: z.literal("tool"), content, tool_call_id: z.string(), status: z.string().optional() }),
  z.object({
    type: z.literal("ai"),
    content,
    tool_calls: z.array(callSchema).default([]),
    invalid_tool_calls: z.array(callSchema).default([]),
    additional_kwargs: z.looseObject({}).default({}),
    usage_metadata: z
      .object({
        input_tokens: tokens,
        output_tokens: tokens,
        input_token_details: z.object({ cache_read: tokens.nullable(), cache_creation: tokens.nullable() }).nullish(),
      })
      .optional(),
  }),
]);
type AIFields = Extract<z.infer<typeof messageSchema>, { type: "ai" }>;

const notesOf = (holder: Fields): unknown => holder.foldcheck;

function readCall({ id, name, args }: Fields): ToolCall {
  const text = typeof args === "string" ? args : JSON.stringify(args ?? {});
  return { type: "tool-call", id: String(id ?? ""), name: String(name ?? ""), arguments: text };
}

function readBlock({ foldcheck: _notes, index: _index, ...block }: Fields): Part {
  const { type, text, thinking, reasoning = "", signature, data } = block as JsonObject;
  if (type === "text") return { type, text: String(text) };
  if (type === "redacted_thinking" && data)
    return { type: "reasoning", text: "", provider: { api: "messages", block: { type, data } } };
  if (type !== "thinking" && type !== "reasoning")
    return { type: "opaque", provider: { api: "chat", block: JSON.parse(JSON.stringify(block)) } };
  const thought = String(thinking ?? reasoning);
  if (!signature) return { type: "reasoning", text: thought };
  const signed = { type: "thinking", thinking: thought, signature };
  return { type: "reasoning", text: thought, provider: { api: "messages", block: signed } };
}

function readReply(message: AIFields): AssistantMessage {
  const { additional_kwargs, usage_metadata } = message;
  const calls = [...message.tool_calls, ...message.invalid_tool_calls].map((call) =>
    withNotes(readCall(call), notesOf(call)),
  );
  const thought = additional_kwargs.reasoning_content;
  const parts: Part[] = typeof thought === "string" && thought ? [{ type: "reasoning", text: thought }] : [];
  for (const block of message.content as Fields[]) {
    // A call that is repeated among the blocks only shows where it stands.
    const repeatsCall = block.type === "tool_use" || block.type === "tool_call";
    const at = calls.findIndex(({ id }) => id === block.id);
    if (!repeatsCall) parts.push(withNotes(readBlock(block), notesOf(block)));
    else if (at !== -1) parts.push(...calls.splice(at, 1));
  }
  const reply: AssistantMessage = { role: "assistant", content: [...parts, ...calls] };
  if (!usage_metadata) return reply;
  const { input_tokens, output_tokens: output, input_token_details: details } = usage_metadata;
  const [cacheRead, cacheWrite] = [details?.cache_read ?? 0, details?.cache_creation ?? 0];
  // LangChain's input figure includes the cached tokens.
  const uncachedInput = Math.max(0, input_tokens - cacheRead - cacheWrite);
  return { ...reply, usage: { uncachedInput, cacheRead, cacheWrite, output } };
}

function readMessage(given: unknown, position: number): Message {
  const message = parseInput(messageSchema, langChainFields(given), `Not a LangChain message, at position ${position}`);
  if (message.type === "ai") return readReply(message);
  const said = readContent(message.content, notesOf);
  if (message.type === "system") return { role: "system", content: said.content };
  if (message.type === "human") return { role: "user", ...said };
  return {
    role: "tool",
    toolCallId: message.tool_call_id,
    ...said,
    ...(message.status === "error" && { isError: true }),
  };
}

function writeCall(call: ToolCall): Fields {
  const written = { type: "tool_call", id: call.id, name: call.name, args: toolInput(call.arguments) };
  return noted(written, notesFor(call, readCall(written)));
}

function writeBlock(part: Part): Fields {
  if (part.type === "tool-call") return writeCall(part);
  const signed = part.provider?.api === "messages" && part.provider.block;
  const block =
    part.type === "reasoning"
      ? { ...(signed || { type: "reasoning", reasoning: part.text }) }
      : { type: "text", text: part.text ?? "" };
  return noted(block, notesFor(part, readBlock(block)));
}

/** Our usage as an `AIMessage` holds it. */
function usageMetadata({
  uncachedInput,
  cacheRead,
  cacheWrite,
  output,
}: NonNullable<AssistantMessage["usage"]>): Fields {
  const input = uncachedInput + cacheRead + cacheWrite;
  const input_token_details = { cache_read: cacheRead, cache_creation: cacheWrite };
  return { input_tokens: input, output_tokens: output, total_tokens: input + output, input_token_details };
}

function writeReply({ content: parts, usage }: AssistantMessage): Fields {
  const blocks = parts.slice(0, parts.findLastIndex((part) => part.type !== "tool-call") + 1).map(writeBlock);
  const calls = parts.filter((part) => part.type === "tool-call").map(writeCall);
  const [only = { text: "" }] = blocks;
  const isText = blocks.length === 0 || (blocks.length === 1 && only.text && !only.foldcheck);
  return {
    type: "ai",
    content: isText ? only.text : blocks,
    ...(calls.length > 0 && { tool_calls: calls }),
    ...(usage && { usage_metadata: usageMetadata(usage) }),
  };
}

/** Attachments take the form of OpenAI's parts, which every version of LangChain accepts. */
function writeContent(message: Content): string | Fields[] {
  if (!message.attachments?.length) return message.content;
  return piecesOf(message).map((piece) => {
    if (typeof piece === "string") return { type: "text", text: piece };
    const part = ATTACHMENT_PART.chat(piece);
    return noted(part, notesFor(piece, fieldsIn(plainPiece(part))));
  });
}

/** LangChain's messages, as `langChainFields` gives them. */
export const LANGCHAIN_FORMAT: MessageFormat = {
  name: "langchain",
  read: (group, first) => group.map((message, index) => readMessage(message, first + index)),
  write(group) {
    const names = toolNames(group);
    return group.map((message) => {
      if (message.role === "assistant") return writeReply(message);
      if (message.role !== "tool")
        return { type: message.role === "user" ? "human" : "system", content: writeContent(message) };
      const name = names.get(message.toolCallId);
      const status = message.isError ? "error" : "success";
      return {
        type: "tool",
        content: writeContent(message),
        ...(name && { name }),
        tool_call_id: message.toolCallId,
        status,
      };
    });
  },
  follows: (message) => langChainFields(message).type === "tool",
};

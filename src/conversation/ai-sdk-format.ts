import { z } from "zod";
import { parseInput } from "../errors.js";
import { type Content, isImage, type Piece, piecesOf } from "./attachments.js";
import {
  type Attachment,
  type JsonObject,
  type Message,
  type Part,
  type ProviderBlock,
  type ToolResult,
  toolInput,
} from "./message.js";
import { type Fields, fieldsIn, notesFor, withNotes } from "./notes.js";
import { type MessageFormat, partSchema, plainPiece, readContent } from "./round-trip.js";
import { toolNames } from "./tool-pairs.js";

const providerOptions = z.unknown().optional();
const partsSchema = z.preprocess(
  (content) => (typeof content === "string" ? [{ type: "text", text: content }] : content),
  z.array(partSchema),
);
const messageSchema = z.object({
  role: z.enum(["system", "user", "assistant", "tool"]),
  content: partsSchema,
  providerOptions,
});
const textSchema = z.object({ text: z.string() });
const callSchema = z.object({ toolCallId: z.string(), toolName: z.string(), input: z.unknown().optional() });
const resultSchema = z.object({ toolCallId: z.string(), output: partSchema });

function optionsOf(holder: Fields, provider: string): Fields {
  return fieldsIn(fieldsIn(holder.providerOptions)[provider]);
}

function notesOf(holder: Fields): unknown {
  return fieldsIn(holder.providerOptions).foldcheck;
}

/** Every provider ignores the options that stand under another's name. */
function noted(holder: Fields, foldcheck: Fields | undefined): Fields {
  return foldcheck ? { ...holder, providerOptions: { ...fieldsIn(holder.providerOptions), foldcheck } } : holder;
}

/** The signature or id that the AI SDK's Anthropic and OpenAI providers keep on a part. */
function signedBlock(part: Fields): ProviderBlock | undefined {
  const { signature, redactedData } = optionsOf(part, "anthropic") as JsonObject;
  const { itemId: id, reasoningEncryptedContent: encrypted_content } = optionsOf(part, "openai") as JsonObject;
  if (part.type !== "reasoning") return id ? { api: "responses", block: { id } } : undefined;
  const text = String(part.text);
  if (signature) return { api: "messages", block: { type: "thinking", thinking: text, signature } };
  if (redactedData) return { api: "messages", block: { type: "redacted_thinking", data: redactedData } };
  if (!id || !encrypted_content) return undefined;
  const summary = text ? [{ type: "summary_text", text }] : [];
  return { api: "responses", block: { type: "reasoning", id, encrypted_content, summary } };
}

function signingOptions({ type, provider }: Part): Fields | undefined {
  if (!provider || type === "opaque") return undefined;
  const { signature, data, id, encrypted_content } = provider.block;
  if (provider.api === "messages" && (signature || data))
    return { anthropic: signature ? { signature } : { redactedData: data } };
  if (provider.api !== "responses" || !id) return undefined;
  return { openai: { itemId: id, ...(encrypted_content ? { reasoningEncryptedContent: encrypted_content } : {}) } };
}

function readPart(part: Fields, place: string): Part {
  const provider = signedBlock(part);
  if (part.type === "text" || part.type === "reasoning")
    return { type: part.type, text: parseInput(textSchema, part, place).text, ...(provider && { provider }) };
  // Such a part, as a search that the provider ran itself, still takes room, but no other API would accept it.
  if (part.type !== "tool-call" || part.providerExecuted)
    return { type: "opaque", provider: { api: "chat", block: JSON.parse(JSON.stringify(part)) } };
  const { toolCallId: id, toolName: name, input } = parseInput(callSchema, part, place);
  const text = typeof input === "string" ? input : JSON.stringify(input ?? {});
  return { type: "tool-call", id, name, arguments: text, ...(provider && { provider }) };
}

function writePart(part: Part): Fields {
  const signing = signingOptions(part);
  const written = {
    ...(part.type === "tool-call"
      ? { type: "tool-call", toolCallId: part.id, toolName: part.name, input: toolInput(part.arguments) }
      : { type: part.type === "reasoning" ? "reasoning" : "text", text: part.text ?? "" }),
    ...(signing && { providerOptions: signing }),
  };
  return noted(written, notesFor(part, readPart(written, "")));
}

function readOutput({ type, value, reason }: Fields, place: string): Content {
  if (type === "content") return readContent(parseInput(partsSchema, value, place), notesOf);
  if (type === "execution-denied") return { content: String(reason ?? "Tool execution denied.") };
  return { content: String(type).endsWith("json") ? JSON.stringify(value ?? null) : String(value) };
}

function readResult(part: Fields, place: string): ToolResult {
  const { toolCallId, output } = parseInput(resultSchema, part, place);
  const isError = output.type.startsWith("error") || output.type === "execution-denied";
  const result: ToolResult = { role: "tool", toolCallId, ...readOutput(output, place), ...(isError && { isError }) };
  return withNotes(result, notesOf(part));
}

function readMessage(message: unknown, position: number): Message[] {
  const place = `Not an AI SDK ModelMessage, at position ${position}`;
  const parsed = parseInput(messageSchema, message, place);
  const { role, content } = parsed;
  if (role === "tool")
    return content.filter(({ type }) => type === "tool-result").map((part) => readResult(part, place));
  if (role === "user") return [{ role, ...readContent(content, notesOf) }];
  if (role === "system") return [{ role, content: readContent(content, notesOf).content }];
  const parts = content.map((part) => withNotes(readPart(part, place), notesOf(part)));
  return [withNotes({ role, content: parts }, notesOf(parsed))];
}

function userPart(attachment: Attachment): Fields {
  const { mediaType, data, url, fileId, name } = attachment;
  const source = data ?? url ?? { openai: fileId };
  if (isImage(attachment)) return { type: "image", image: source, mediaType };
  return { type: "file", data: source, mediaType, ...(name && { filename: name }) };
}

function outputPart(attachment: Attachment): Fields {
  const { mediaType, data, url, fileId, name } = attachment;
  const kind = isImage(attachment) ? "image" : "file";
  if (data !== undefined)
    return { type: `${kind}-data`, data, mediaType, ...(name && kind === "file" && { filename: name }) };
  return url ? { type: `${kind}-url`, url } : { type: kind === "image" ? "image-file-id" : "file-id", fileId };
}

function writeContent(message: Content, partOf: (attachment: Attachment) => Fields): Fields[] {
  return piecesOf(message).map((piece: Piece) => {
    if (typeof piece === "string") return { type: "text", text: piece };
    const part = partOf(piece);
    return noted(part, notesFor(piece, fieldsIn(plainPiece(part))));
  });
}

function writeResult(result: ToolResult, toolName = "tool"): Fields {
  const { toolCallId, content, attachments, isError } = result;
  const part = { type: "tool-result", toolCallId, toolName };
  if (!attachments?.length) return { ...part, output: { type: isError ? "error-text" : "text", value: content } };
  // A result with an image has no failed form.
  const output = { type: "content", value: writeContent(result, outputPart) };
  return noted({ ...part, output }, isError ? { isError } : undefined);
}

function writeMessage(message: Message): Fields[] {
  const { role } = message;
  if (role === "tool") return [];
  if (role !== "assistant") {
    const attached = role === "user" && message.attachments?.length;
    return [{ role, content: attached ? writeContent(message, userPart) : message.content }];
  }
  const { content, usage } = message;
  return [noted({ role, content: content.map(writePart) }, usage && { usage })];
}

/** The AI SDK's `ModelMessage`, from version 5 on, and the prompt that it hands to a model. */
export const AI_SDK_FORMAT: MessageFormat = {
  name: "ai-sdk",
  read: (group, first) => group.flatMap((message, index) => readMessage(message, first + index)),
  write(group) {
    const names = toolNames(group);
    const results = group.filter((message) => message.role === "tool");
    // The results of parallel calls share one message.
    const content = results.map((result) => writeResult(result, names.get(result.toolCallId)));
    return [...group.flatMap(writeMessage), ...(content.length > 0 ? [{ role: "tool", content }] : [])];
  },
  follows: (message) => fieldsIn(message).role === "tool",
};

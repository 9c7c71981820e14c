import { z } from "zod";
import { parseInput } from "../errors.js";
import { ATTACHMENT_PART } from "./attachment-parts.js";
import { type Content, piecesOf } from "./attachments.js";
import type { AssistantMessage, JsonObject, Message, Part } from "./message.js";
import { fieldsIn, noted, notesFor } from "./notes.js";
import { fromResponsesItem, fromResponsesItems } from "./responses-format.js";
import { type MessageFormat, plainPiece, readWhole, writeWhole } from "./round-trip.js";

/** Items do not show where one of the model's messages ends and the next begins. */
const OPENS = "foldcheck_new_message";

function plainItem(part: Part): JsonObject {
  const own = part.provider?.api === "responses" ? part.provider.block : undefined;
  if (part.type === "tool-call")
    return { type: "function_call", ...own, call_id: part.id, name: part.name, arguments: part.arguments };
  if (own && part.type !== "text") return own;
  const text = part.text ?? "";
  if (part.type === "reasoning") return { type: "reasoning", summary: text ? [{ type: "summary_text", text }] : [] };
  return { type: "message", ...own, role: "assistant", content: [{ type: "output_text", text }] };
}

function replyItems({ content, usage }: AssistantMessage): JsonObject[] {
  // An aborted turn has no parts, and still needs an item.
  if (content.length === 0)
    return [noted({ type: "message", role: "assistant", content: [] }, { empty: true, ...(usage && { usage }) })];
  return content.map((part, index) => {
    const item = plainItem(part);
    const notes = notesFor(part, fromResponsesItem(item, ""));
    return noted(item, index === 0 && usage ? { ...notes, usage } : notes);
  });
}

function writeContent(message: Content): string | JsonObject[] {
  if (!message.attachments?.length) return message.content;
  return piecesOf(message).map((piece) => {
    if (typeof piece === "string") return { type: "input_text", text: piece };
    const part = ATTACHMENT_PART.responses(piece);
    return noted(part, notesFor(piece, { ...fieldsIn(plainPiece(part)), placeholder: `[${part.type}]` }));
  });
}

function writeMessage(message: Message): JsonObject[] {
  if (message.role === "assistant") return replyItems(message);
  if (message.role !== "tool") return [{ type: "message", role: message.role, content: writeContent(message) }];
  const item = { type: "function_call_output", call_id: message.toolCallId, output: writeContent(message) };
  return [noted(item, message.isError ? { isError: true } : undefined)];
}

function isInput(item: unknown): boolean {
  const { type, role } = fieldsIn(item);
  return type === "function_call_output" || (role !== undefined && role !== "assistant");
}

const RESPONSES_FORMAT: MessageFormat = {
  name: "responses",
  read: fromResponsesItems,
  write: (group) => group.flatMap(writeMessage),
  follows: (item, previous) => fieldsIn(item).type === "function_call_output" || (!isInput(item) && !isInput(previous)),
};

/** Converts to the input items of OpenAI's Responses API. What an item has no field for goes under its key `foldcheck`. */
export function toOpenAIResponses(messages: readonly Message[]): JsonObject[] {
  const runs: Message[][] = [[]];
  messages.forEach((message, index) => {
    if (message.role === "assistant" && messages[index - 1]?.role === "assistant") runs.push([]);
    runs.at(-1)?.push(message);
  });
  return runs.flatMap((run, at) =>
    writeWhole(RESPONSES_FORMAT, run).map((item, index) => ({
      ...(item as JsonObject),
      ...(at > 0 && index === 0 && { [OPENS]: true }),
    })),
  );
}

/** Converts the items of OpenAI's Responses API. Throws an error that names the first malformed field. */
export function fromOpenAIResponses(items: unknown): Message[] {
  const list = parseInput(z.array(z.looseObject({})), items, "Not a list of Responses items");
  const starts = [0, ...list.flatMap((item, index) => (item[OPENS] ? index : []))];
  const plain = list.map(({ [OPENS]: _opens, ...item }) => item);
  return starts.flatMap((start, at) => readWhole(RESPONSES_FORMAT, plain.slice(start, starts[at + 1]), start));
}

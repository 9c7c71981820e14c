import { z } from "zod";
import { parseInput } from "../errors.js";
import { wireParts } from "./attachment-parts.js";
import { type Content, contentOfParts } from "./attachments.js";
import {
  type Attachment,
  attachmentsSchema,
  type Json,
  type JsonObject,
  type Message,
  type Part,
  partsOf,
  textOf,
  toolCallsOf,
} from "./message.js";

/** A message of OpenAI's Chat Completions API, with `is_error` on failed results and DeepSeek's `reasoning_content`. */
export type ChatMessage<Text = string> =
  | { role: "system"; content: string }
  | { role: "user"; content: Text; attachments?: Attachment[] }
  | { role: "tool"; tool_call_id: string; content: Text; attachments?: Attachment[]; is_error?: boolean }
  | {
      role: "assistant";
      content: string | null;
      reasoning_content?: string;
      reasoning_details?: Json;
      tool_calls?: {
        id: string;
        type: "function";
        function: { name: string; arguments: string };
        extra_content?: Json;
      }[];
    };

/** Content given as a string, as parts or not at all. */
export const contentSchema = z
  .union([
    z.string(),
    z.array(z.looseObject({ type: z.string(), text: z.string().optional(), refusal: z.string().optional() })),
  ])
  .nullish()
  .transform((content): Content => (typeof content === "string" ? { content } : contentOfParts(content ?? [])));
export const contentTextSchema = contentSchema.transform(({ content }) => content);
/** Other programs have a field of this name with a shape of their own. */
const ownAttachments = attachmentsSchema.catch(undefined);

const callSchema = z.object({
  id: z.string(),
  function: z.object({ name: z.string(), arguments: z.string() }),
  extra_content: z.json().optional(),
});

const chatSchema = z.array(
  z.discriminatedUnion("role", [
    z.object({ role: z.enum(["system", "developer", "user"]), content: contentSchema, attachments: ownAttachments }),
    z.object({
      role: z.literal("tool"),
      tool_call_id: z.string(),
      content: contentSchema,
      attachments: ownAttachments,
      is_error: z.boolean().nullish(),
    }),
    z.object({
      role: z.literal("assistant"),
      content: contentTextSchema,
      reasoning_content: z.string().nullish(),
      reasoning: z.string().nullish(),
      reasoning_details: z.array(z.json()).nullish(),
      tool_calls: z.array(callSchema).nullish(),
    }),
  ]),
);

type ChatContent = string | JsonObject[];

function chatContent(message: Content, parts: boolean): { content: ChatContent; attachments?: Attachment[] } {
  const { content, attachments } = message;
  if (!attachments?.length) return { content };
  return parts ? { content: wireParts("chat", message) } : { content, attachments };
}

function toChatMessage(message: Message, parts: boolean): ChatMessage<ChatContent> {
  if (message.role === "tool") {
    const { toolCallId, isError } = message;
    return {
      role: "tool",
      tool_call_id: toolCallId,
      ...chatContent(message, parts),
      ...(isError && { is_error: true }),
    };
  }
  if (message.role === "user") return { role: "user", ...chatContent(message, parts) };
  if (message.role === "system") return { role: "system", content: message.content };
  const reasoning = partsOf(message).filter((part) => part.type === "reasoning");
  const details = reasoning.find((part) => part.provider?.api === "chat")?.provider?.block;
  const calls = toolCallsOf(message).map((call) => ({
    id: call.id,
    type: "function" as const,
    function: { name: call.name, arguments: call.arguments },
    ...(call.provider?.api === "chat" && call.provider.block),
  }));
  const text = textOf(message);
  return {
    role: "assistant",
    content: text === "" && calls.length > 0 ? null : text,
    ...(reasoning.length > 0 && { reasoning_content: reasoning.map((part) => part.text).join("\n") }),
    ...details,
    ...(calls.length > 0 && { tool_calls: calls }),
  };
}

/** Converts to OpenAI Chat messages, one for one. Other APIs' opaque blocks have no place there and are left out. */
export function toOpenAIChat(messages: readonly Message[]): ChatMessage[];
/** With `parts`, a message with attachments has a list of parts as its `content`, and no `attachments`. */
export function toOpenAIChat(messages: readonly Message[], options: { parts: true }): ChatMessage<ChatContent>[];
export function toOpenAIChat(messages: readonly Message[], options?: { parts: true }): ChatMessage<ChatContent>[] {
  return messages.map((message) => toChatMessage(message, options?.parts === true));
}

/** Converts OpenAI Chat messages, one for one. Throws an error that names the first malformed field. */
export function fromOpenAIChat(messages: unknown): Message[] {
  return parseInput(chatSchema, messages, "Not a list of OpenAI Chat messages").map((message): Message => {
    if (message.role !== "assistant") {
      const said = { ...message.content, ...(message.attachments?.length && { attachments: message.attachments }) };
      if (message.role === "user") return { role: "user", ...said };
      if (message.role !== "tool") return { role: "system", content: said.content };
      return { role: "tool", toolCallId: message.tool_call_id, ...said, ...(message.is_error && { isError: true }) };
    }
    const content: Part[] = [];
    const thought = message.reasoning_content || message.reasoning || "";
    const { reasoning_details } = message;
    if (reasoning_details?.length) {
      content.push({ type: "reasoning", text: thought, provider: { api: "chat", block: { reasoning_details } } });
    } else if (thought) content.push({ type: "reasoning", text: thought });
    if (message.content) content.push({ type: "text", text: message.content });
    for (const { id, function: called, extra_content } of message.tool_calls ?? []) {
      const provider = extra_content ? { provider: { api: "chat" as const, block: { extra_content } } } : {};
      content.push({ type: "tool-call", id, ...called, ...provider });
    }
    return { role: "assistant", content };
  });
}

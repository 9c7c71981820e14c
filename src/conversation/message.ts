import { z } from "zod";

export type Json = string | number | boolean | null | Json[] | { [key: string]: Json };
export type JsonObject = { [key: string]: Json };

export const APIS = ["chat", "responses", "messages"] as const;
/** A wire API: OpenAI Chat Completions, OpenAI Responses or Anthropic Messages. */
export type Api = (typeof APIS)[number];

/** Data that only its own API understands, and that must go back to it unchanged. */
export interface ProviderBlock {
  api: Api;
  block: JsonObject;
}

export interface TextPart {
  type: "text";
  text: string;
  /** Item fields that the Responses API wants back, such as `id` and `phase`. */
  provider?: ProviderBlock;
}

export interface ReasoningPart {
  type: "reasoning";
  text: string;
  /** The signed or encrypted original. */
  provider?: ProviderBlock;
}

export interface ToolCall {
  type: "tool-call";
  id: string;
  name: string;
  /** JSON text as the model wrote it: parsing and printing it again could change the cached prefix. */
  arguments: string;
  provider?: ProviderBlock;
}

/** A provider's own block, such as a native summary. `text` is what can be read of it, if anything. */
export interface OpaquePart {
  type: "opaque";
  text?: string;
  provider: ProviderBlock;
}

export type Part = TextPart | ReasoningPart | ToolCall | OpaquePart;

/** An image or a file. It has one of `data`, `url` and `fileId`. */
export interface Attachment {
  /** Such as `image/png` or `application/pdf`. */
  mediaType: string;
  /** The bytes, in base64. */
  data?: string;
  url?: string;
  /** The id of a file that was uploaded to the provider. */
  fileId?: string;
  name?: string;
  /** OpenAI's level of detail for an image. */
  detail?: string;
  /** The line of `content`, such as `[image]`, in whose place it is sent. Without one, it follows the text. */
  placeholder?: string;
}

interface Converted {
  /** The framework's messages from here on, if they hold more than ours can. They are never sent. */
  original?: { format: string; messages: unknown[] };
}

export interface SystemMessage extends Converted {
  role: "system";
  content: string;
}

export interface UserMessage extends Converted {
  role: "user";
  content: string;
  attachments?: Attachment[];
}

export interface AssistantMessage extends Converted {
  role: "assistant";
  content: Part[];
  /** What the provider reported for the request that this message answers, where that is known. It is never sent. */
  usage?: { uncachedInput: number; cacheRead: number; cacheWrite: number; output: number };
}

export interface ToolResult extends Converted {
  role: "tool";
  toolCallId: string;
  content: string;
  attachments?: Attachment[];
  isError?: boolean;
}

/** One message of a conversation. Treat it as immutable: to edit one, copy it. */
export type Message = SystemMessage | UserMessage | AssistantMessage | ToolResult;

/** A tool as the model sees it. `parameters` is a JSON Schema. */
export interface ToolSpec {
  name: string;
  description: string;
  parameters: JsonObject;
}

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export const jsonObjectSchema: z.ZodType<JsonObject> = z.record(z.string(), z.json());
const providerSchema = z.object({ api: z.enum(APIS), block: jsonObjectSchema });
const provider = providerSchema.optional();

const partSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("text"), text: z.string(), provider }),
  z.object({ type: z.literal("reasoning"), text: z.string(), provider }),
  z.object({ type: z.literal("tool-call"), id: z.string(), name: z.string(), arguments: z.string(), provider }),
  z.object({ type: z.literal("opaque"), text: z.string().optional(), provider: providerSchema }),
]);

const optionalText = z.string().optional();
export const attachmentsSchema = z
  .array(
    z
      .object({
        mediaType: z.string(),
        data: optionalText,
        url: optionalText,
        fileId: optionalText,
        name: optionalText,
        detail: optionalText,
        placeholder: optionalText,
      })
      .refine(({ data, url, fileId }) => (data ?? url ?? fileId) !== undefined, "needs data, a url or a fileId"),
  )
  .optional();

export const messageSchema: z.ZodType<Message> = z.discriminatedUnion("role", [
  z.object({ role: z.literal("system"), content: z.string() }),
  z.object({ role: z.literal("user"), content: z.string(), attachments: attachmentsSchema }),
  z.object({ role: z.literal("assistant"), content: z.array(partSchema) }),
  z.object({
    role: z.literal("tool"),
    toolCallId: z.string(),
    content: z.string(),
    attachments: attachmentsSchema,
    isError: z.boolean().optional(),
  }),
]);

export function system(content: string): SystemMessage {
  return { role: "system", content };
}

export function user(content: string): UserMessage {
  return { role: "user", content };
}

export function assistant(text: string): AssistantMessage {
  return { role: "assistant", content: [{ type: "text", text }] };
}

/** An assistant's tool call and the result that answers it. */
export function toolRound(
  call: { id: string; name: string; input: JsonObject },
  result: { content: string; isError?: boolean },
): [AssistantMessage, ToolResult] {
  const { id, name, input } = call;
  return [
    { role: "assistant", content: [{ type: "tool-call", id, name, arguments: JSON.stringify(input) }] },
    { role: "tool", toolCallId: id, ...result },
  ];
}

/** A call's arguments as an object. */
export function toolInput(text: string): JsonObject {
  try {
    return jsonObjectSchema.parse(JSON.parse(text || "{}"));
  } catch {
    // OpenAI's APIs carry free text or cut-off JSON here, and the other formats take only an object.
    return { input: text };
  }
}

export function partsOf(message: Message): readonly Part[] {
  return message.role === "assistant" ? message.content : [];
}

export function toolCallsOf(message: Message): ToolCall[] {
  return partsOf(message).filter((part) => part.type === "tool-call");
}

export function reasoningOf(message: Message): ReasoningPart[] {
  return partsOf(message).filter((part) => part.type === "reasoning");
}

/** The message itself, if it has no reasoning. */
export function withoutReasoning(message: Message): Message {
  if (message.role !== "assistant" || reasoningOf(message).length === 0) return message;
  return { ...message, content: message.content.filter((part) => part.type !== "reasoning") };
}

/** What a message says, without its reasoning and tool calls. */
export function textOf(message: Message): string {
  if (message.role !== "assistant") return message.content;
  return message.content.map((part) => (part.type === "text" ? part.text : "")).join("");
}

/** Everything readable in a message: text, reasoning, calls and the readable side of opaque blocks. */
export function fullTextOf(message: Message): string {
  if (message.role !== "assistant") return message.content;
  return message.content
    .map((part) => (part.type === "tool-call" ? `${part.name} ${part.arguments}` : (part.text ?? "")))
    .join("\n");
}

/** The text of the system message that opens the conversation, or nothing. */
export function systemPromptOf([first]: readonly Message[]): string {
  return first?.role === "system" ? first.content : "";
}

/** How many system messages open the conversation. */
export function systemPromptLength(messages: readonly Message[]): number {
  const first = messages.findIndex((message) => message.role !== "system");
  return first === -1 ? messages.length : first;
}

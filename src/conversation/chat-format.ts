import { z } from "zod";
import { parseInput } from "../errors.js";
import { type Json, type Message, type Part, partsOf, textOf, toolCallsOf } from "./message.js";

/** A message of OpenAI's Chat Completions API, with `is_error` on failed results and DeepSeek's `reasoning_content`. */
export type ChatMessage =
  | { role: "system"; content: string }
  | { role: "user"; content: string }
  | { role: "tool"; tool_call_id: string; content: string; is_error?: boolean }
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

/** Text given as a string, as parts or not at all. A part that is not text is named in its place. */
export const contentTextSchema = z
  .union([
    z.string(),
    z.array(z.object({ type: z.string(), text: z.string().optional(), refusal: z.string().optional() })),
  ])
  .nullish()
  .transform((content) =>
    typeof content === "string"
      ? content
      : (content ?? []).map((part) => part.text ?? part.refusal ?? `[${part.type}]`).join("\n"),
  );

const callSchema = z.object({
  id: z.string(),
  function: z.object({ name: z.string(), arguments: z.string() }),
  extra_content: z.json().optional(),
});

const chatSchema = z.array(
  z.discriminatedUnion("role", [
    z.object({ role: z.enum(["system", "developer", "user"]), content: contentTextSchema }),
    z.object({
      role: z.literal("tool"),
      tool_call_id: z.string(),
      content: contentTextSchema,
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

function toChatMessage(message: Message): ChatMessage {
  if (message.role === "tool") {
    const { toolCallId, content, isError } = message;
    return { role: "tool", tool_call_id: toolCallId, content, ...(isError && { is_error: true }) };
  }
  if (message.role !== "assistant") return { role: message.role, content: message.content };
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
export function toOpenAIChat(messages: readonly Message[]): ChatMessage[] {
  return messages.map(toChatMessage);
}

/** Converts OpenAI Chat messages, one for one. Throws an error that names the first malformed field. */
export function fromOpenAIChat(messages: unknown): Message[] {
  return parseInput(chatSchema, messages, "Not a list of OpenAI Chat messages").map((message): Message => {
    if (message.role === "tool") {
      const { tool_call_id, content, is_error } = message;
      return { role: "tool", toolCallId: tool_call_id, content, ...(is_error && { isError: true }) };
    }
    if (message.role !== "assistant")
      return { role: message.role === "user" ? "user" : "system", content: message.content };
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

import type { OpenAI } from "openai";
import { z } from "zod";
import { fromOpenAIChat } from "../../conversation/chat-format.js";
import { partsOf } from "../../conversation/message.js";
import type { StopReason } from "../model.js";
import { ModelError } from "../model-error.js";
import { type Adapter, type ParsedReply, parseReply, replyUsageSchema, whole } from "./adapter.js";
import { buildChatRequest } from "./chat-request.js";
import { bearer, openAIClient } from "./openai-shared.js";

const completionSchema = z.object({
  choices: z.tuple([z.object({ message: z.looseObject({}), finish_reason: z.string() })], z.unknown()),
  usage: replyUsageSchema,
});

interface Call {
  id: string;
  function: { name: string; arguments: string };
  extra_content?: unknown;
}
type Detail = Record<string, unknown>;

interface Chunk {
  usage?: unknown;
  choices?: {
    finish_reason?: string | null;
    usage?: unknown;
    delta?: {
      content?: string | null;
      reasoning_content?: string | null;
      reasoning?: string | null;
      reasoning_details?: Detail[] | null;
      tool_calls?:
        | { index?: number; id?: string; function?: Partial<Call["function"]>; extra_content?: unknown }[]
        | null;
    };
  }[];
}

/** OpenRouter streams one reasoning block as many pieces, with its signature on the last. */
function addDetail(details: Detail[], piece: Detail): void {
  const last = details.at(-1);
  const field = ["text", "summary"].find((name) => piece.type === `reasoning.${name}`);
  if (!last || !field || last.type !== piece.type || last.index !== piece.index) details.push({ ...piece });
  else Object.assign(last, piece, { [field]: `${last[field] ?? ""}${piece[field] ?? ""}` });
}

async function collect(chunks: AsyncIterable<unknown>): Promise<unknown> {
  const message = { content: "", reasoning_content: "", reasoning_details: [] as Detail[] };
  const calls = new Map<number | string, Call>();
  let call: Call | undefined;
  let finish_reason: string | undefined;
  let usage: unknown;
  for await (const chunk of chunks as AsyncIterable<Chunk>) {
    const choice = chunk.choices?.[0];
    usage = chunk.usage ?? choice?.usage ?? usage;
    finish_reason = choice?.finish_reason ?? finish_reason;
    const delta = choice?.delta ?? {};
    message.content += delta.content ?? "";
    message.reasoning_content += delta.reasoning_content ?? delta.reasoning ?? "";
    for (const piece of delta.reasoning_details ?? []) addDetail(message.reasoning_details, piece);
    for (const piece of delta.tool_calls ?? []) {
      // Kimi leaves the index out: there a new id starts a call.
      const key = piece.index ?? piece.id;
      if (key !== undefined) {
        call = calls.get(key) ?? { id: piece.id ?? `call_${key}`, function: { name: "", arguments: "" } };
        calls.set(key, call);
      }
      if (!call) continue;
      call.function.name ||= piece.function?.name ?? "";
      call.function.arguments += piece.function?.arguments ?? "";
      call.extra_content ??= piece.extra_content;
    }
  }
  return { choices: [{ message: { ...message, tool_calls: [...calls.values()] }, finish_reason }], usage };
}

const STOPS: Record<string, StopReason> = { length: "length", content_filter: "refusal" };
const CUT_BY_PROVIDER = ["insufficient_system_resource", "aborted", "error"];

function toReply(completion: unknown): ParsedReply {
  const { choices, usage } = parseReply(completionSchema, completion);
  const [{ message, finish_reason }] = choices;
  if (CUT_BY_PROVIDER.includes(finish_reason))
    throw new ModelError("incomplete", `the reply ended early (${finish_reason})`);
  const content = fromOpenAIChat([{ ...message, role: "assistant" }]).flatMap(partsOf);
  return {
    content,
    stop: STOPS[finish_reason] ?? (content.some((part) => part.type === "tool-call") ? "tool-calls" : "end"),
    usage,
  };
}

export const chatAdapter: Adapter = {
  authHeaders: bearer,
  complete: {
    build: buildChatRequest,
    async send(body, options, signal) {
      const { client, fetchOptions } = await openAIClient(options);
      const reply = await client.chat.completions.create(body as unknown as OpenAI.ChatCompletionCreateParams, {
        signal,
        fetchOptions,
      });
      return toReply(await whole(reply, collect));
    },
  },
};

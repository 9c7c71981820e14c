import type { OpenAI } from "openai";
import { z } from "zod";
import { fromOpenAIChat } from "../../conversation/chat-format.js";
import { partsOf } from "../../conversation/message.js";
import type { StopReason } from "../model.js";
import { ModelError } from "../model-error.js";
import { type Adapter, type ParsedReply, parseReply, replyUsageSchema, whole } from "./adapter.js";
import { addCallPiece, type CallPiece, madeUpId } from "./chat-calls.js";
import { buildChatRequest } from "./chat-request.js";
import { bearer, openAIClient } from "./openai-shared.js";

const messageSchema = z.looseObject({
  refusal: z.string().nullish(),
  tool_calls: z.array(z.looseObject({ id: z.string().nullish() })).nullish(),
});
const completionSchema = z.object({
  choices: z.tuple([z.object({ message: messageSchema, finish_reason: z.string() })], z.unknown()),
  usage: replyUsageSchema,
  service_tier: z.string().nullish(),
});

type Detail = Record<string, unknown>;

interface Chunk {
  service_tier?: string | null;
  usage?: unknown;
  choices?: {
    finish_reason?: string | null;
    usage?: unknown;
    delta?: {
      content?: string | null;
      reasoning_content?: string | null;
      reasoning?: string | null;
      reasoning_details?: Detail[] | null;
      refusal?: string | null;
      tool_calls?: CallPiece[] | null;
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
  const message = { content: "", refusal: "", reasoning_content: "", reasoning_details: [] as Detail[] };
  const calls: CallPiece[] = [];
  let finish_reason: string | undefined;
  let usage: unknown;
  let service_tier: string | undefined;
  for await (const chunk of chunks as AsyncIterable<Chunk>) {
    const choice = chunk.choices?.[0];
    usage = chunk.usage ?? choice?.usage ?? usage;
    service_tier = chunk.service_tier ?? service_tier;
    finish_reason = choice?.finish_reason ?? finish_reason;
    const delta = choice?.delta ?? {};
    message.content += delta.content ?? "";
    message.refusal += delta.refusal ?? "";
    message.reasoning_content += delta.reasoning_content ?? delta.reasoning ?? "";
    for (const piece of delta.reasoning_details ?? []) addDetail(message.reasoning_details, piece);
    for (const piece of delta.tool_calls ?? []) addCallPiece(calls, piece);
  }
  return { choices: [{ message: { ...message, tool_calls: calls }, finish_reason }], usage, service_tier };
}

const STOPS: Record<string, StopReason> = { length: "length", content_filter: "refusal" };
const CUT_BY_PROVIDER = ["insufficient_system_resource", "aborted", "error"];

function toReply(completion: unknown): ParsedReply {
  const { choices, usage, service_tier } = parseReply(completionSchema, completion);
  const [{ message, finish_reason }] = choices;
  if (CUT_BY_PROVIDER.includes(finish_reason))
    throw new ModelError("incomplete", `the reply ended early (${finish_reason})`);
  const said = {
    ...message,
    role: "assistant",
    content: message.content || message.refusal,
    // Gemini can leave ids empty. A made-up one depends on the reply alone, so that a replay makes the same.
    tool_calls: message.tool_calls?.map((call, index) => ({ ...call, id: call.id || madeUpId(index, completion) })),
  };
  const content = fromOpenAIChat([said]).flatMap(partsOf);
  const ended = content.some((part) => part.type === "tool-call") ? "tool-calls" : "end";
  return {
    content,
    stop: message.refusal ? "refusal" : (STOPS[finish_reason] ?? ended),
    ...(finish_reason === "content_filter" && { refusalCategory: finish_reason }),
    usage: { service_tier, ...usage },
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

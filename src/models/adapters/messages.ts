import type { Anthropic } from "@anthropic-ai/sdk";
import { z } from "zod";
import { fromAnthropicBlock } from "../../conversation/anthropic-format.js";
import { type JsonObject, jsonObjectSchema } from "../../conversation/message.js";
import { updateUsage } from "../api-usage.js";
import type { StopReason } from "../model.js";
import { ModelError } from "../model-error.js";
import { type Adapter, type ParsedReply, parseReply, replyUsageSchema, type SdkOptions, whole } from "./adapter.js";
import { buildMessagesRequest } from "./messages-request.js";
import { sharedClients } from "./shared-clients.js";

const messageSchema = z.object({
  content: z.array(jsonObjectSchema),
  stop_reason: z.string(),
  stop_details: z.object({ category: z.string().nullish() }).nullish(),
  input_transformations: z.array(z.object({ type: z.string() })).nullish(),
  usage: replyUsageSchema,
});

type BlockFields = Record<string, unknown>;
interface StreamEvent {
  type: string;
  index: number;
  message?: BlockFields;
  content_block?: BlockFields;
  delta?: BlockFields;
  usage?: BlockFields;
  input_transformations?: unknown;
}

function parseArguments(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    // A call that the output budget cut off. The stop reason says so.
    return {};
  }
}

function applyDelta(block: BlockFields, { type: _type, ...fields }: BlockFields): void {
  for (const [name, value] of Object.entries(fields)) {
    if (typeof value === "string") block[name] = `${block[name] ?? ""}${value}`;
  }
}

async function collect(events: AsyncIterable<unknown>): Promise<unknown> {
  const message: BlockFields = {};
  const usage: BlockFields = {};
  const blocks: BlockFields[] = [];
  for await (const event of events as AsyncIterable<StreamEvent>) {
    if (event.type === "message_start") Object.assign(message, event.message);
    if (event.type === "message_delta") Object.assign(message, event.delta);
    if (event.type === "content_block_start") blocks[event.index] = { ...event.content_block };
    if (event.type === "content_block_delta") applyDelta(blocks[event.index] ?? {}, event.delta ?? {});
    if (event.input_transformations) message.input_transformations = event.input_transformations;
    updateUsage(usage, event.usage ?? (event.message?.usage as BlockFields | undefined));
    if (event.type === "message_stop") {
      const content = blocks
        .filter(Boolean)
        .map(({ partial_json, ...block }) =>
          partial_json ? { ...block, input: parseArguments(String(partial_json)) } : block,
        );
      return { ...message, content, usage };
    }
  }
  throw new ModelError("incomplete", "the stream ended before message_stop");
}

const STOPS: Record<string, StopReason> = {
  end_turn: "end",
  stop_sequence: "end",
  compaction: "end",
  max_tokens: "length",
  model_context_window_exceeded: "length",
  tool_use: "tool-calls",
  refusal: "refusal",
};

function toReply(value: unknown): ParsedReply {
  const { content: blocks, stop_reason, stop_details, usage, input_transformations } = parseReply(messageSchema, value);
  const stop = STOPS[stop_reason];
  if (!stop) throw new ModelError("incomplete", `the reply ended early (${stop_reason})`);
  const content = blocks.map((block, index) => fromAnthropicBlock(block, `Block ${index} of the reply`));
  return {
    content,
    messages: [{ role: "assistant", content }],
    stop,
    refusalCategory: stop_details?.category ?? undefined,
    usage,
    reasoningDropped: input_transformations?.filter(({ type }) => type === "thinking_dropped").length,
  };
}

const anthropicClient = sharedClients(async (options): Promise<Anthropic> => {
  const sdk = await import("@anthropic-ai/sdk");
  // This SDK adds "/v1" itself.
  const baseURL = options.baseURL.replace(/\/v1\/?$/, "");
  return new sdk.Anthropic({ ...options, baseURL, authToken: null, openTelemetry: false });
});

async function send(body: JsonObject, options: SdkOptions, signal: AbortSignal | undefined): Promise<ParsedReply> {
  const { client, fetchOptions } = await anthropicClient(options);
  const reply = await client.messages.create(body as unknown as Anthropic.MessageCreateParams, {
    signal,
    fetchOptions,
  });
  return toReply(await whole(reply, collect));
}

export const messagesAdapter: Adapter = {
  authHeaders: (apiKey, { dialect }) => ({
    authorization: `Bearer ${apiKey}`,
    // Compatible endpoints document the header of the earlier API version.
    ...(dialect !== "anthropic" && { "x-api-key": apiKey }),
  }),
  complete: { build: buildMessagesRequest, send },
  compact: { build: (request, profile) => buildMessagesRequest(request, profile, true), send },
};

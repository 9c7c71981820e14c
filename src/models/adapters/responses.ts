import type { OpenAI } from "openai";
import { z } from "zod";
import { type JsonObject, partsOf } from "../../conversation/message.js";
import { fromResponsesItems, toResponsesInput } from "../../conversation/responses-format.js";
import { ProviderError } from "../classify.js";
import type { ModelRequest, StopReason } from "../model.js";
import { ModelError } from "../model-error.js";
import type { Profile } from "../profile.js";
import {
  type Adapter,
  type BuiltRequest,
  levelOf,
  outputBudget,
  type ParsedReply,
  parseReply,
  replyUsageSchema,
  whole,
} from "./adapter.js";
import { bearer, openAICache, openAIClient } from "./openai-shared.js";
import { openAIFormat, toolChoiceField } from "./reply-constraints.js";

const MIN_OUTPUT_TOKENS = 16;
const responseSchema = z.object({
  status: z.enum(["completed", "incomplete"]).optional(),
  incomplete_details: z.object({ reason: z.string() }).nullish(),
  output: z.array(z.unknown()),
  input_transformations: z.array(z.object({ type: z.string() })).nullish(),
  usage: replyUsageSchema,
  service_tier: z.string().nullish(),
});

function promptFields(request: ModelRequest, profile: Profile): JsonObject {
  const { tools = [] } = request;
  const { fields, marked } = openAICache(request, profile);
  const level = levelOf(request, profile);
  return {
    model: profile.name,
    input: toResponsesInput(request.messages, marked),
    ...(tools.length > 0 && {
      tools: tools.map(({ name, description, parameters }) => ({
        type: "function",
        name,
        description,
        parameters,
        strict: false,
      })),
    }),
    ...(profile.reasoningStyle !== "none" && { reasoning: { effort: level === "off" ? "none" : level } }),
    ...fields,
  };
}

function build(request: ModelRequest, profile: Profile): BuiltRequest {
  const maxOutputTokens = Math.max(outputBudget(request, profile), MIN_OUTPUT_TOKENS);
  const body = {
    ...promptFields(request, profile),
    ...(request.tools?.length ? toolChoiceField("responses", request) : {}),
    ...(request.responseFormat && { text: { format: openAIFormat("responses", request.responseFormat) } }),
    max_output_tokens: maxOutputTokens,
    store: false,
    ...(profile.dialect === "openai" &&
      profile.reasoningStyle !== "none" && { include: ["reasoning.encrypted_content"] }),
    ...(profile.stream && { stream: true }),
  };
  return { body, maxOutputTokens };
}

async function collect(events: AsyncIterable<unknown>): Promise<unknown> {
  const items: unknown[] = [];
  for await (const event of events as AsyncIterable<OpenAI.Responses.ResponseStreamEvent>) {
    // Version 6 of the SDK yields the flat form of an error as an ordinary event.
    if (event.type === "error") throw new ProviderError(undefined, JSON.stringify(event));
    if (event.type === "response.output_item.done") items.push(event.item);
    if (
      event.type === "response.completed" ||
      event.type === "response.incomplete" ||
      event.type === "response.failed"
    ) {
      return items.length > 0 ? { ...event.response, output: items } : event.response;
    }
  }
  throw new ModelError("incomplete", "the stream ended before its closing event");
}

function refuses(item: unknown): boolean {
  const { content } = item as { content?: unknown };
  return Array.isArray(content) && content.some((part) => part.type === "refusal");
}

function toReply(value: unknown, budget: unknown): ParsedReply {
  const { status, incomplete_details, output, usage, service_tier, input_transformations } = parseReply(
    responseSchema,
    value,
  );
  const messages = fromResponsesItems(output);
  const content = messages.flatMap(partsOf);
  let stop: StopReason = content.some((part) => part.type === "tool-call") ? "tool-calls" : "end";
  // llama.cpp calls a reply that ran out of budget "completed".
  if (status === "incomplete" || usage.output_tokens === budget) stop = "length";
  if (incomplete_details?.reason === "content_filter" || output.some(refuses)) stop = "refusal";
  return {
    content,
    messages,
    stop,
    ...(incomplete_details?.reason === "content_filter" && { refusalCategory: "content_filter" }),
    usage: { service_tier, ...usage },
    reasoningDropped: input_transformations?.filter(({ type }) => type === "reasoning").length,
  };
}

export const responsesAdapter: Adapter = {
  authHeaders: bearer,
  complete: {
    build,
    async send(body, options, signal) {
      const { client, fetchOptions } = await openAIClient(options);
      // Not `responses.create`, which throws a TypeError on a failed response that has no output.
      const reply = await client.post("/responses", { body, stream: body.stream === true, signal, fetchOptions });
      return toReply(await whole(reply, collect), body.max_output_tokens);
    },
  },
  compact: {
    build: (request, profile) => ({
      body: promptFields(request, profile),
      maxOutputTokens: outputBudget(request, profile),
    }),
    async send(body, options, signal) {
      const { client, fetchOptions } = await openAIClient(options);
      return toReply(
        await client.responses.compact(body as unknown as OpenAI.Responses.ResponseCompactParams, {
          signal,
          fetchOptions,
        }),
        null,
      );
    },
  },
};

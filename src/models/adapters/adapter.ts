import type { z } from "zod";
import type { JsonObject, Message, Part } from "../../conversation/message.js";
import { type ApiUsage, apiUsageSchema, countsPrompt } from "../api-usage.js";
import { ProviderError } from "../classify.js";
import type { ModelRequest, StopReason } from "../model.js";
import { ModelError } from "../model-error.js";
import { type Profile, type ReasoningLevel, supportedLevel } from "../profile.js";

export interface BuiltRequest {
  body: JsonObject;
  /** The output budget that `body` asks for. */
  maxOutputTokens: number;
  /** Beside authentication and content type. */
  headers?: Record<string, string>;
}

export interface ParsedReply {
  content: Part[];
  stop: StopReason;
  refusalCategory?: string;
  usage: ApiUsage;
  reasoningDropped?: number;
  /** What a native compaction returned. */
  messages?: Message[];
}

export interface SdkOptions {
  baseURL: string;
  fetch: (url: string | URL | Request, init?: RequestInit) => Promise<Response>;
  timeout: number;
  maxRetries: number;
}

export interface Operation {
  build(request: ModelRequest, profile: Profile): BuiltRequest;
  send(body: JsonObject, options: SdkOptions, signal: AbortSignal | undefined): Promise<ParsedReply>;
}

export interface Adapter {
  complete: Operation;
  compact?: Operation;
  authHeaders(apiKey: string, profile: Profile): Record<string, string>;
}

export const replyUsageSchema = apiUsageSchema.refine(
  (usage) => countsPrompt(usage) && (usage.completion_tokens ?? usage.output_tokens) != null,
  "it does not count both the input and the output",
);

export function levelOf(request: ModelRequest, profile: Profile): ReasoningLevel {
  return supportedLevel(profile, request.reasoning ?? "low");
}

/** The output budget to send. `levelBudget` is for an API on which thinking has a fixed budget. */
export function outputBudget(request: ModelRequest, profile: Profile, levelBudget = 0): number {
  return Math.min(request.maxOutputTokens + Math.max(levelBudget, request.thinkingRoom ?? 0), profile.maxOutput);
}

export function parseReply<Schema extends z.ZodType>(schema: Schema, value: unknown): z.output<Schema> {
  // OpenAI and OpenRouter can answer 200 with an error.
  const error = (value as { error?: unknown } | null)?.error;
  if (error) throw new ProviderError(undefined, JSON.stringify(error));
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  throw new ModelError(
    "incomplete",
    `the reply ended early or is malformed (${issue?.path.join(".")}: ${issue?.message})`,
  );
}

/** Reads a streamed reply with `collect`, and passes any other through. */
export async function whole(
  reply: unknown,
  collect: (events: AsyncIterable<unknown>) => Promise<unknown>,
): Promise<unknown> {
  const streamed = typeof reply === "object" && reply !== null && Symbol.asyncIterator in reply;
  return streamed ? collect(reply as AsyncIterable<unknown>) : reply;
}

import type { z } from "zod";
import type { JsonObject, Message, Part } from "../../conversation/message.js";
import type { ModelRequest, StopReason } from "../model.js";
import { ModelError } from "../model-error.js";
import { type Profile, type ReasoningLevel, supportedLevel } from "../profile.js";
import type { Usage } from "../usage.js";

export interface WireRequest {
  body: JsonObject;
  /** The output budget that `body` asks for. */
  maxOutputTokens: number;
  /** Beside authentication and content type. */
  headers?: Record<string, string>;
}

export interface WireReply {
  content: Part[];
  stop: StopReason;
  /** One entry for each pass that the provider billed. */
  passes: Usage[];
  cacheReported: boolean;
  /** The provider's own figure, where it gives one. */
  costUsd?: number;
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
  build(request: ModelRequest, profile: Profile): WireRequest;
  send(body: JsonObject, options: SdkOptions, signal: AbortSignal | undefined): Promise<WireReply>;
}

export interface Adapter {
  complete: Operation;
  compact?: Operation;
  authHeaders(apiKey: string, profile: Profile): Record<string, string>;
}

export function levelOf(request: ModelRequest, profile: Profile): ReasoningLevel {
  return supportedLevel(profile, request.reasoning ?? "low");
}

export function parseReply<Schema extends z.ZodType>(schema: Schema, value: unknown): z.output<Schema> {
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

import type { AssistantMessage, JsonObject, Message, ToolSpec } from "../conversation/message.js";
import type { Profile, ReasoningLevel } from "./profile.js";
import type { Usage } from "./usage.js";

export const EVIDENCE = ["live", "recorded", "simulated"] as const;
/** Where a figure came from. */
export type Evidence = (typeof EVIDENCE)[number];

/** The settings of a request that its cached prefix can depend on. */
export interface RequestOptions {
  reasoning?: ReasoningLevel;
  toolChoice?: "auto" | "none";
  cacheKey?: string;
  /** Anthropic's server-side clearing of old tool results. */
  clearToolResults?: { triggerTokens: number; keep: number };
}

/** What a call is for. Only the simulator is told, so that its reply has a fitting length. */
export type Purpose = "answer" | "summary" | "tool-call";

/** What the reply has to be. */
export interface ReplyConstraints {
  /** JSON that fits `schema`, or any JSON object without one. */
  responseFormat?: { schema?: JsonObject; name?: string; strict?: boolean };
  /** A call of the tool of this name, or with `true` of any tool. */
  forcedTool?: string | true;
}

export interface ModelRequest extends RequestOptions, ReplyConstraints {
  messages: readonly Message[];
  tools?: readonly ToolSpec[];
  /** Reasoning counts against this, except in a scenario from generator 3 on, which gives it room of its own. */
  maxOutputTokens: number;
  /** @internal Output tokens to ask for on top of `maxOutputTokens`. With 0, a scenario adds none. */
  thinkingRoom?: number;
  /** @internal The client named no output budget, so the gateway chose `maxOutputTokens`. */
  gatewayBudget?: boolean;
  /**
   * Indexes of the messages after which the prompt is worth caching, where a provider needs to be told.
   * Left out, the provider's default applies: Anthropic caches nothing, and OpenAI the whole prompt.
   */
  cacheAfter?: readonly number[];
  purpose?: Purpose;
  /** @internal The most that the simulator writes for a summary, however large the output budget. */
  longestSummary?: number;
  /** @internal It came through the gateway, from a client that would otherwise send it to a provider as it is. */
  relayed?: boolean;
  /** @internal That client asked for a stream. */
  streamed?: boolean;
  signal?: AbortSignal;
}

export type StopReason = "end" | "length" | "tool-calls" | "refusal";

/** The category in which Claude refuses a prompt that quotes a model's reasoning as text. */
export const REASONING_EXTRACTION = "reasoning_extraction";

export interface Reply {
  message: AssistantMessage;
  /** The message's text, without reasoning. */
  text: string;
  stop: StopReason;
  /** The policy behind a refusal, such as `reasoning_extraction`, where the provider names one. */
  refusalCategory?: string;
  /** All that was billed, a provider's own compaction passes included. */
  usage: Usage;
  /** If false, the provider gave no cache figures: `usage` counts the whole prompt as uncached. */
  cacheReported: boolean;
  /** Null for a model without prices. */
  costUsd: number | null;
  /** Reasoning blocks that the provider says it removed from the prompt. */
  reasoningDropped: number;
  /** When the request was sent, in milliseconds since the epoch. */
  startedAt: number;
  durationMs: number;
}

/** A provider's own compaction: `messages` stand in for those that were sent, the system prompt aside. */
export interface NativeCompaction extends Reply {
  messages: Message[];
}

export interface Model {
  /** As `MODELS` names it. */
  readonly id: string;
  readonly profile: Profile;
  readonly evidence: Evidence;
  /** Rejects with a `ModelError`. */
  complete(request: ModelRequest): Promise<Reply>;
  /** Present where the provider can summarise a conversation itself. */
  compact?(request: ModelRequest): Promise<NativeCompaction>;
  /** @internal Adds a warning to the fold that lent this model. A user's wrapper has to hand the model on. */
  warn?: (text: string) => void;
}

export interface Clock {
  now(): number;
  sleep(ms: number): Promise<void>;
}

export type Fetch = (url: string, init: RequestInit) => Promise<Response>;

/** Carries a request's `Purpose` to the simulator. */
export const PURPOSE_HEADER = "x-foldcheck-purpose";
export const LONGEST_SUMMARY_HEADER = "x-foldcheck-longest-summary";
/** The output budget without the room for thinking. */
export const REPLY_BUDGET_HEADER = "x-foldcheck-reply-budget";
/** Set on every response of `foldcheck serve` that the simulator made, so that it never passes for a model. */
export const SIMULATED_HEADER = "x-foldcheck-simulated";

/** One model call and its outcome. */
export type Call = { request: ModelRequest } & (
  | { reply: Reply; error?: undefined }
  | { reply?: undefined; error: unknown }
);

/** A model whose calls, native compaction included, all go through `around`. */
export function wrapModel(
  model: Model,
  around: <R extends Reply>(request: ModelRequest, send: (request: ModelRequest) => Promise<R>) => Promise<R>,
): Model {
  const compact = model.compact?.bind(model);
  return {
    id: model.id,
    profile: model.profile,
    evidence: model.evidence,
    warn: model.warn,
    complete: (request) => around(request, (changed) => model.complete(changed)),
    ...(compact && { compact: (request: ModelRequest) => around(request, compact) }),
  };
}

/** A model that appends each of its calls to `calls`, in the order in which they were made. */
export function meterModel(model: Model, calls: Call[]): Model {
  return wrapModel(model, async (request, send) => {
    const index = calls.push({ request, error: new Error("The call was still running") }) - 1;
    try {
      const reply = await send(request);
      calls[index] = { request, reply };
      return reply;
    } catch (error) {
      calls[index] = { request, error };
      throw error;
    }
  });
}

/** Whether the reply is a whole summary. */
export function answered({ request, reply }: Call): boolean {
  return request.forcedTool ? reply?.stop === "tool-calls" : reply?.stop === "end" && reply.text !== "";
}

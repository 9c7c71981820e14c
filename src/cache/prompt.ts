/** The fields of a model's profile that its cache depends on. */
export interface CacheProfile {
  cacheRules: "anthropic" | "openai-breakpoints" | "openai-intervals" | "deepseek" | "unknown";
  cacheMinTokens: number;
  cacheIntervalTokens: number;
  cacheLifetimeSeconds: number;
  cacheLongLifetimeSeconds: number | null;
}

export type Lifetime = "short" | "long";

/** A `setting`, such as the model's name, separates prefixes but is no place to store one. */
export type SegmentKind =
  "setting" | "tools" | "system" | "user" | "assistant" | "reasoning" | "tool-call" | "tool-result";

/** A stretch of a prompt: a message, a block or a piece of one. */
export interface Segment {
  /** Equal for equal content. It need not say what precedes the segment. */
  key: string;
  tokens: number;
  kind: SegmentKind;
  /** An explicit cache marker at its end. */
  marker?: Lifetime;
  /** Its message goes on in the next segment. */
  continued?: boolean;
}

export interface CacheRequest {
  segments: readonly Segment[];
  /** When the request starts, in milliseconds. */
  at: number;
  /** The marker that the provider places at the end. Left out, Anthropic places none and OpenAI a short one. */
  endMarker?: Lifetime | "none";
  /** The reply, as the next request would carry it. Only DeepSeek stores it. */
  output?: readonly Segment[];
}

/** Why a prefix that was sent before is not read. */
export type UnreadCause = "expired" | "no-marker" | "below-minimum" | "beyond-look-back";

/** What a prompt is billed as. `uncachedInput`, `cacheRead` and `cacheWrite` add up to its length. */
export interface CacheOutcome {
  uncachedInput: number;
  cacheRead: number;
  cacheWrite: number;
  /** The part of `cacheWrite` that has the long lifetime. */
  longWrite: number;
  /** How much of this prompt a later request can read, and until when if none does. */
  stored: { tokens: number; until: number };
  missCause?: UnreadCause;
}

/** What a cache remembers of one prefix. */
export interface Prefix {
  next?: Map<string, Prefix>;
  /** When the last request that held this prefix started. */
  sentAt?: number;
  entry?: { until: number; lifetime: Lifetime };
}

/** A segment of a request, with the prefix that it ends and that prefix's length. */
export interface PrefixStep {
  segment: Segment;
  prefix: Prefix;
  end: number;
}

export function tokensOf(parts: readonly { tokens: number }[]): number {
  return parts.reduce((sum, part) => sum + part.tokens, 0);
}

export function usesMarkers({ cacheRules }: CacheProfile): boolean {
  return cacheRules === "anthropic" || cacheRules === "openai-breakpoints";
}

export function expiry(profile: CacheProfile, at: number, lifetime: Lifetime = "short"): number {
  const long = lifetime === "long" ? profile.cacheLongLifetimeSeconds : null;
  return at + 1000 * (long ?? profile.cacheLifetimeSeconds);
}

export function isLive({ prefix }: PrefixStep, at: number): boolean {
  return prefix.entry !== undefined && at <= prefix.entry.until;
}

/** The length of the longest prefix that an earlier request held, however long ago. */
export function sentBefore(steps: readonly PrefixStep[]): number {
  return steps.findLast(({ prefix }) => prefix.sentAt !== undefined)?.end ?? 0;
}

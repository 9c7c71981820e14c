/** A message of the context, by its size in the provider's tokens. A log's text is not replayed. */
export interface SizedMessage {
  /** `earlier` is history from before the log starts. */
  readonly kind: "user" | "assistant" | "tool-result" | "pruned" | "summary" | "earlier";
  readonly tokens: number;
}

/** What a policy knows just before a request is sent. */
export interface PolicyInput {
  /** The context after the system prompt and tools. */
  messages: readonly SizedMessage[];
  /** The whole prompt. */
  tokens: number;
  /** Since the start of the previous request. */
  pauseSeconds: number;
  /** Whether that pause outlasted the cache's lifetime. */
  cold: boolean;
}

export type PolicyAction =
  /** Replaces each of these messages with a short placeholder. */
  | { type: "prune"; messages: readonly SizedMessage[] }
  /** Summarises all but the newest messages, which hold at most `keepTokens`. */
  | { type: "compact"; keepTokens: number; summaryTokens: number };

/** When and how to maintain a context, for `whatIf` to price. */
export interface Policy {
  name: string;
  /** Called before each request. Without it, the context is never maintained. */
  maintain?: ((input: PolicyInput) => PolicyAction | undefined) | "as-recorded";
  /** Makes the log's own compactions and prunes as well as those of `maintain`. */
  keepLoggedFolds?: boolean;
  /** The cache lifetime to pay for. Defaults to the recorded one. */
  lifetime?: "short" | "long";
}

import { tokensOf } from "../../cache/prompt.js";
import { ASSUMED_SUMMARY_TOKENS } from "../folds.js";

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
  /** The cache lifetime to pay for. Defaults to the recorded one. */
  lifetime?: "short" | "long";
}

const COMPACT_THRESHOLDS = [25_000, 50_000, 100_000, 150_000];
const PRUNE_KEEPS_TOKENS = 20_000;

/** Where the newest messages start that fit in `keepTokens`. */
export function tailStart(messages: readonly SizedMessage[], keepTokens: number): number {
  let kept = 0;
  const lastDropped = messages.findLastIndex((message) => {
    kept += message.tokens;
    return kept > keepTokens;
  });
  return lastDropped + 1;
}

function pruneOldResults({ messages }: PolicyInput): PolicyAction {
  // The model has not seen the results that follow its last turn.
  const seen = messages.findLastIndex((message) => message.kind === "assistant");
  const old = messages.slice(0, Math.max(0, Math.min(seen, tailStart(messages, PRUNE_KEEPS_TOKENS))));
  return { type: "prune", messages: old.filter((message) => message.kind === "tool-result") };
}

function compactAt(threshold: number): Policy {
  return {
    name: `compact at ${threshold / 1000}k`,
    // Under a long system prompt, the threshold alone would compact on every turn.
    maintain: ({ tokens, messages }) =>
      tokens > threshold && tokensOf(messages) > threshold / 2
        ? { type: "compact", keepTokens: threshold / 5, summaryTokens: ASSUMED_SUMMARY_TOKENS }
        : undefined,
  };
}

export const RECORDED: Policy = { name: "as recorded", maintain: "as-recorded" };

export const BUILT_IN_POLICIES: readonly Policy[] = [
  { name: "no maintenance" },
  ...COMPACT_THRESHOLDS.map(compactAt),
  { name: "sliding prune", maintain: pruneOldResults },
  { name: "prune when cold", maintain: (input) => (input.cold ? pruneOldResults(input) : undefined) },
  { name: "long cache lifetime", maintain: "as-recorded", lifetime: "long" },
];

import { type Fold, tookEffect } from "../compaction/fold.js";
import { type Message, partsOf, type ToolSpec } from "../conversation/message.js";
import { countTokens } from "../conversation/tokens.js";
import type { AgentFold } from "../subjects/agent/folds.js";
import type { Stored } from "./stored.js";

/** What a fold was given, and the sizes that it was held to. */
export interface FoldInput {
  before: readonly Message[];
  tools: readonly ToolSpec[];
  window: number;
  target: number;
}

/** One fold of a compactor or of a whole agent. Scenarios, checks and the tracer read nothing else of it. */
export interface FoldRecord extends Fold, FoldInput {
  /** All that the summariser was sent. */
  shown: readonly Message[];
  /** The counts of `before` and of what stands in its place afterwards, without the tools. */
  tokensBefore: number;
  tokensAfter: number;
  /** What stood outside the context after a fold that took effect. */
  stored?: Stored;
}

export function recordOf({ before, tools, window, target }: FoldInput, done: Fold): FoldRecord {
  return {
    ...done,
    ...{ before, tools, window, target },
    shown: done.calls.flatMap(({ request }) => request.messages),
    tokensBefore: countTokens(before),
    tokensAfter: countTokens(tookEffect(done) ? done.messages : before),
  };
}

/** The record of a fold that an agent made by itself, with its place in the conversation. */
export function recordAgentFold(seen: AgentFold, limits: Pick<FoldInput, "window" | "target">): AgentFold & FoldRecord {
  const { before, messages, calls } = seen;
  const outcome = countTokens(messages) < countTokens(before) ? "folded" : "not-smaller";
  const done: Fold = { outcome, messages, calls, state: undefined, options: {}, reasoningDropped: 0, warnings: [] };
  return { ...seen, ...recordOf({ ...seen, ...limits }, done) };
}

/** Whether the provider holds some of the fold's result in a form that cannot be read from here. */
export function isOpaque({ messages, options }: Pick<Fold, "messages" | "options">): boolean {
  return (
    options.clearToolResults !== undefined ||
    messages.flatMap(partsOf).some((part) => part.type === "opaque" && !part.text)
  );
}

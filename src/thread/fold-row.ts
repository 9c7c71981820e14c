import { z } from "zod";
import { FOLD_OUTCOMES, tookEffect } from "../compaction/fold.js";
import { contentKey } from "../conversation/compare.js";
import { fullTextOf, type Message } from "../conversation/message.js";
import { countTokens } from "../conversation/tokens.js";
import type { Call } from "../models/model.js";
import { spendSchema } from "../models/spend.js";
import { promptTokens } from "../models/usage.js";
import { formatTokens } from "../text/format.js";

/** The figures of one fold, as a report stores them. Sizes are o200k estimates; `summariser.usage` is the provider's count. */
export const foldRowSchema = z.object({
  /** Counts from 1. It equals `generation` unless the compactor triggers itself. */
  fold: z.number(),
  generation: z.number(),
  /** The agent's turns so far, where the conversation grows. */
  turn: z.number().optional(),
  transcriptTokens: z.number(),
  /** The messages that the compactor was handed. */
  tokensBefore: z.number(),
  /** The context afterwards. */
  tokensAfter: z.number(),
  /** The size that the context had to get under, where the scenario holds a fold to one. */
  target: z.number().optional(),
  summariser: spendSchema,
  /** The prompt of the summariser's largest call, and that call's output budget. */
  largestCall: z.number(),
  largestCallBudget: z.number(),
  /** What the next turn has to write to the cache again, and what that costs over reading it. */
  rewriteTokens: z.number(),
  rewriteUsd: z.number().nullable(),
  /** What the reader spent on fetching stored facts, in the questions after this fold. */
  recovery: z.object({ costUsd: z.number().nullable(), tokens: z.number() }).optional(),
  /** The summariser's calls, the rewrite and the recovery. */
  costUsd: z.number().nullable(),
  outcome: z.enum(FOLD_OUTCOMES),
  error: z.string().optional(),
  /** The fold took effect, and left the agent without its system prompt. `error` says so too. */
  droppedPrompt: z.boolean().optional(),
  reasoningDropped: z.number(),
  /** The text in the context that is not the conversation's own, with nonces masked. */
  summary: z.string(),
});
export type FoldRow = z.infer<typeof foldRowSchema>;

/** The text in `context` that is not the conversation's own. */
export function summaryIn(context: readonly Message[], conversation: readonly Message[]): string {
  const own = new Set(conversation.map(contentKey));
  const written = context.filter((message) => !own.has(contentKey(message)));
  return written.map((message) => fullTextOf(message) || "[an opaque summary]").join("\n");
}

/** A summary may be added to the system prompt, so the prompt counts as dropped only when most of its text is gone. */
export function heldToPrompt(row: FoldRow, [prompt]: readonly Message[], context: readonly Message[]): FoldRow {
  if (prompt?.role !== "system" || !tookEffect(row)) return row;
  const texts = context.map(fullTextOf);
  const gone = prompt.content.split("\n").filter((line) => !texts.some((text) => text.includes(line.trim())));
  if (gone.join("\n").length <= prompt.content.length / 2) return row;
  return { ...row, droppedPrompt: true, error: "The system prompt was dropped. Return it first and unchanged." };
}

type CallSize = Pick<FoldRow, "largestCall" | "largestCallBudget">;

function roomFor({ largestCall, largestCallBudget }: CallSize): number {
  return largestCall + largestCallBudget;
}

export function largestCall(calls: readonly Call[], tokenScale: number): CallSize {
  const sizes = calls.map(({ request, reply }) => ({
    largestCall: reply
      ? promptTokens(reply.usage)
      : Math.round(countTokens(request.messages, request.tools) * tokenScale),
    largestCallBudget: request.maxOutputTokens,
  }));
  const none = { largestCall: 0, largestCallBudget: 0 };
  return sizes.reduce((most, size) => (roomFor(size) > roomFor(most) ? size : most), none);
}

/**
 * A provider can answer a call that does not fit `window`: its own window may be larger, and Anthropic only cuts the
 * reply short. That fold is an overflow all the same.
 */
export function heldToWindow(row: FoldRow, window: number): FoldRow {
  if (roomFor(row) <= window || row.outcome === "overflow") return row;
  const [call, budget] = [row.largestCall, row.largestCallBudget].map(formatTokens);
  const error = `A call of ${call} tokens and its output budget of ${budget} do not fit the window of ${formatTokens(window)}.`;
  return { ...row, outcome: "overflow", error: [error, row.error].filter(Boolean).join(" ") };
}

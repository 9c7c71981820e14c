import { type Segment, type SegmentKind, tokensOf } from "../../cache/prompt.js";
import { sum } from "../../stats/sum.js";
import type { SizedMessage } from "./policy.js";

/** A message as the replay tracks it. */
export interface ReplayBlock extends SizedMessage {
  /** Its place in the transcript. A summary takes the place of the last message that it replaces. */
  readonly position: number;
  readonly segment: Segment;
}

const PLACEHOLDER_TOKENS = 10;

const SEGMENT_KINDS: Record<SizedMessage["kind"], SegmentKind> = {
  user: "user",
  assistant: "assistant",
  "tool-result": "tool-result",
  pruned: "tool-result",
  summary: "user",
  earlier: "user",
};

/** Blocks with equal keys are the same text to the cache. */
export function block(
  kind: ReplayBlock["kind"],
  position: number,
  tokens: number,
  key = `${kind} ${position}`,
): ReplayBlock {
  return { kind, position, tokens, segment: { key, tokens, kind: SEGMENT_KINDS[kind] } };
}

export function resized({ kind, position, segment }: ReplayBlock, tokens: number): ReplayBlock {
  return block(kind, position, tokens, segment.key);
}

export function pruned(message: ReplayBlock): ReplayBlock {
  return message.tokens > PLACEHOLDER_TOKENS ? block("pruned", message.position, PLACEHOLDER_TOKENS) : message;
}

/** Whole numbers in the proportions of `weights` that add up to `total`. */
export function shareOut(total: number, weights: readonly number[]): number[] {
  const whole = sum(weights);
  let weightSoFar = 0;
  let given = 0;
  return weights.map((weight) => {
    weightSoFar += whole > 0 ? weight / whole : 1 / weights.length;
    const share = Math.round(total * weightSoFar) - given;
    given += share;
    return share;
  });
}

export function scaledTo(total: number, blocks: readonly ReplayBlock[]): ReplayBlock[] {
  if (tokensOf(blocks) === total) return [...blocks];
  const sizes = shareOut(
    total,
    blocks.map(({ tokens }) => tokens),
  );
  return blocks.map((message, index) => resized(message, sizes[index] ?? 0));
}

export function isResult({ kind }: ReplayBlock): boolean {
  return kind === "tool-result";
}

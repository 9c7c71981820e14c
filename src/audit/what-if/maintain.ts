import { z } from "zod";
import { parseInput } from "../../errors.js";
import type { Usage } from "../../models/usage.js";
import { sum } from "../../stats/sum.js";
import type { Agent } from "../agents/agent.js";
import { block, isResult, pruned, type ReplayBlock } from "./blocks.js";
import type { ReplayContext } from "./context.js";
import type { FoldShape } from "./fold-shape.js";
import type { PolicyAction } from "./policy.js";

const tokens = z.number().nonnegative();
const actionSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("prune"), messages: z.array(z.unknown()) }),
  z.object({ type: z.literal("compact"), keepTokens: tokens, summaryTokens: tokens }),
]);

const PRUNE_KEEPS_TOKENS = 20_000;

export function checkedAction(returned: PolicyAction, policy: string, turn: number): z.infer<typeof actionSchema> {
  return parseInput(actionSchema, returned, `Policy "${policy}" returned a bad action at turn ${turn}`);
}

/** Clears the chosen blocks from `start` on, and says whether that changed anything. */
export function prune(context: ReplayContext, isChosen: (block: ReplayBlock) => boolean, start = 0): boolean {
  return context.replace(
    context.blocks.slice(start).map((old) => (isChosen(old) ? pruned(old) : old)),
    start,
  );
}

/** The position before which the built-in policies clear results. The model has not seen those after its last turn. */
export function oldResultsEnd(context: ReplayContext): number {
  const seen = context.blocks.findLastIndex(({ kind }) => kind === "assistant");
  return context.blocks[Math.min(seen, context.tailStart(PRUNE_KEEPS_TOKENS))]?.position ?? 0;
}

/** A compaction that has been worked out and not yet made. */
export interface PlannedCompaction {
  /** The first block that it keeps. */
  cut: number;
  summary: ReplayBlock;
  tailTokens: number;
  summaryTokens: number;
  /** The size of the messages afterwards. */
  leftTokens: number;
}

/** Without sizes, it leaves exactly as much as the agent's own compactions do. Nothing if it would fold no message. */
export function planCompaction(
  context: ReplayContext,
  shape: FoldShape,
  sizes: { tailTokens?: number | undefined; summaryTokens?: number | undefined },
  turn: number,
): PlannedCompaction | undefined {
  const { tailTokens = shape.tailTokens, summaryTokens = shape.summaryTokens } = sizes;
  let cut = context.tailStart(tailTokens);
  // A result cannot stay without its call.
  while (context.blocks[cut]?.segment.kind === "tool-result") cut++;
  const last = context.blocks[cut - 1];
  if (!last) return undefined;
  const kept = context.tokens - context.tokensBefore(cut);
  const written =
    sizes.summaryTokens === undefined
      ? shape.besideTailTokens
      : summaryTokens + Math.max(0, shape.besideTailTokens - shape.summaryTokens);
  const size = written + (sizes.tailTokens === undefined ? tailTokens - kept : 0);
  const summary = block("summary", last.position, size, `summary at turn ${turn}`);
  return { cut, summary, tailTokens, summaryTokens, leftTokens: size + kept };
}

/** The request for a summary, as this agent sends it. `cachedTokens` is the prompt that the cache last stored. */
export function summaryRequestUsage(
  context: ReplayContext,
  { cut, summaryTokens: output }: PlannedCompaction,
  { agent, shape, headTokens }: { agent: Agent; shape: FoldShape; headTokens: number },
  { cachedTokens, cold }: { cachedTokens: number; cold: boolean },
): Usage {
  const { sends, cached: marksCache, resultTokens = Number.POSITIVE_INFINITY } = agent.summaryRequest;
  const folded = context.tokensBefore(cut);
  let input = headTokens + folded;
  if (sends === "folded") {
    const clipped = (old: ReplayBlock): number => (isResult(old) ? Math.min(old.tokens, resultTokens) : old.tokens);
    input = shape.sentShare === undefined ? sum(context.blocks.slice(0, cut).map(clipped)) : folded * shape.sentShare;
  }
  const cached = Math.min(input, cachedTokens * shape.cachedShare);
  const [cacheRead, cacheWrite] = cold ? [0, marksCache ? cached : 0] : [cached, 0];
  return { uncachedInput: input - cacheRead - cacheWrite, cacheRead, cacheWrite, output };
}

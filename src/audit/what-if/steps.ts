import { tokensOf } from "../../cache/prompt.js";
import { sum } from "../../stats/sum.js";
import { isSaid, type Log, type Said } from "../../transcripts/log.js";
import type { BilledTurn } from "../billed-turns.js";
import { estimateTokens } from "../folds.js";
import { block, pruned, type ReplayBlock, scaledTo, shareOut, shrink } from "./blocks.js";

/** Where a recorded cache read ended: in the transcript's messages, or after a number of tokens. */
export type ReadEnd = { position: number; share: number } | { tokens: number };

/** One recorded request, in a form that can be replayed on another context. */
export interface ReplayStep extends BilledTurn {
  newBlocks: ReplayBlock[];
  /** Tokens that left the prompt with no fold in the log, as dropped reasoning does, by block key. */
  shrunk: Map<string, number>;
  /** The context after this turn's recorded folds, if it has any. */
  folded: readonly ReplayBlock[] | undefined;
  readEnd: ReadEnd;
}

export interface ReplayScript {
  /** The system prompt and tools, which no policy can shrink. */
  headTokens: number;
  steps: ReplayStep[];
}

/** An upper bound, so that a policy is never credited with shrinking what it cannot. */
function estimateHead(log: Log, turns: readonly BilledTurn[]): number {
  const [first] = turns;
  if (!first) return 0;
  const before = log.entries.slice(0, log.entries.indexOf(first.entry));
  const shown = before.slice(before.findLastIndex((entry) => entry.kind === "compaction") + 1).filter(isSaid);
  const head = first.prompt - estimateTokens(shown.filter((entry) => entry.kind !== "system"));
  const bounds = turns.map(({ prompt, folds }) => {
    const compaction = folds.findLast((fold) => fold.kind === "compaction");
    return prompt - (compaction ? estimateTokens(compaction.summary) : 0);
  });
  return Math.max(0, Math.min(head, ...bounds));
}

function replyTokens(entry: Said): number {
  // The output figure counts hidden reasoning, but some logs hold only a placeholder for it.
  return entry.kind === "turn" ? Math.max(entry.request?.usage.output ?? 0, estimateTokens([entry])) : 0;
}

/** The recorded growth of the prompt, shared out: replies by their output, and the rest by length. */
function sizesOf(added: readonly Said[], growth: number): number[] {
  const replies = added.map(replyTokens);
  const lengths = added.map((entry) => (entry.kind === "turn" ? 0 : entry.chars + 1));
  const forReplies = lengths.some(Boolean) ? Math.min(growth, sum(replies)) : growth;
  const rest = shareOut(growth - forReplies, lengths);
  return shareOut(forReplies, replies).map((tokens, index) => tokens + (rest[index] ?? 0));
}

function shrinkNewest(context: readonly ReplayBlock[], tokens: number): Map<string, number> {
  const shrunk = new Map<string, number>();
  for (let index = context.length - 1, left = tokens; index >= 0 && left > 0; index--) {
    const { segment } = context[index] as ReplayBlock;
    shrunk.set(segment.key, Math.min(left, segment.tokens));
    left -= segment.tokens;
  }
  return shrunk;
}

function readEndIn(context: readonly ReplayBlock[], headTokens: number, read: number): ReadEnd {
  let start = headTokens;
  for (const { kind, position, tokens } of context) {
    // Another policy has no such summary, so only the length carries over.
    if (read < start + tokens)
      return read <= headTokens || kind === "summary" ? { tokens: read } : { position, share: (read - start) / tokens };
    start += tokens;
  }
  return { position: Number.POSITIVE_INFINITY, share: 0 };
}

/** Applies a turn's recorded folds, and fits what is left to the recorded size. */
function fold(
  turn: BilledTurn,
  before: readonly ReplayBlock[],
  sources: readonly (Said | undefined)[],
  size: number,
): ReplayBlock[] {
  let context = before;
  for (const logged of turn.folds) {
    if (logged.kind === "prune") {
      const ids = new Set(logged.callIds);
      context = context.map((message) => {
        const source = sources[message.position];
        return message.kind === "tool-result" && source?.kind === "result" && ids.has(source.callId)
          ? pruned(message)
          : message;
      });
      continue;
    }
    const keptEntries = new Set<Said | undefined>(logged.context);
    const kept = context.filter(({ kind, position }) => {
      const source = sources[position];
      return kind !== "summary" && source && (keptEntries.has(source) || source.line > logged.line);
    });
    const tokens = Math.max(1, estimateTokens(logged.summary), size - tokensOf(kept));
    const position = (kept[0]?.position ?? sources.length) - 1;
    context = [block("summary", position, tokens, `summary at line ${logged.line}`), ...kept];
  }
  return scaledTo(size, context);
}

const BLOCK_KINDS = {
  turn: "assistant",
  result: "tool-result",
  prompt: "user",
  injected: "user",
  system: "user",
} as const;

/** Sizes each message so that the recorded contexts add up to the recorded prompts. */
export function scriptOf(log: Log, turns: readonly BilledTurn[]): ReplayScript {
  const headTokens = estimateHead(log, turns);
  const sources: (Said | undefined)[] = [];
  let context: readonly ReplayBlock[] = [];
  const steps = turns.map((turn, index): ReplayStep => {
    const size = turn.prompt - headTokens;
    const growth = size - tokensOf(context);
    const folds = index > 0 && turn.folds.length > 0;
    const lastFold = index === 0 ? (turn.folds.findLast(({ kind }) => kind === "compaction")?.line ?? 0) : 0;
    const added = turn.added.filter((entry) => entry.line >= lastFold && (index > 0 || entry.kind !== "system"));
    const estimates = added.map((entry) => replyTokens(entry) || estimateTokens([entry]));
    const unseen = index === 0 ? growth - sum(estimates) : 0;
    // Across a fold, the prompts do not say how much was added.
    const sizes = folds || unseen > 0 ? estimates : sizesOf(added, Math.max(0, growth));
    const newBlocks = unseen > 0 ? [block("earlier", sources.push(undefined) - 1, unseen)] : [];
    added.forEach((entry, at) => {
      newBlocks.push(block(BLOCK_KINDS[entry.kind], sources.push(entry) - 1, sizes[at] ?? 0));
    });
    const shrunk = shrinkNewest(context, folds ? 0 : -growth);
    context = shrink(context, shrunk).concat(newBlocks);
    if (folds) context = fold(turn, context, sources, size);
    const readEnd = readEndIn(context, headTokens, turn.request.usage.cacheRead);
    return { ...turn, newBlocks, shrunk, folded: folds ? context : undefined, readEnd };
  });
  return { headTokens, steps };
}

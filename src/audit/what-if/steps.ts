import { tokensOf } from "../../cache/prompt.js";
import type { Rates } from "../../models/prices.js";
import { promptTokens, type Usage } from "../../models/usage.js";
import { sum } from "../../stats/sum.js";
import { isSaid, type Log, type Said } from "../../transcripts/log.js";
import type { Agent } from "../agents/agent.js";
import { agentOf } from "../agents/agents.js";
import type { BilledTurn } from "../billed-turns.js";
import { estimateTokens, summaryCost, summaryUsage } from "../folds.js";
import type { Pricing } from "../pricing.js";
import { block, pruned, type ReplayBlock, scaledTo, shareOut } from "./blocks.js";
import { ReplayContext, type Shrinkage } from "./context.js";
import type { FoldShape } from "./fold-shape.js";

/** Where a recorded cache read ended: in the transcript's messages, or after a number of tokens. */
export type ReadEnd = { position: number; share: number } | { tokens: number };

/** The folds that the log has just before a request. */
export interface LoggedFolds {
  count: number;
  compactions: number;
  manual: boolean;
  summaryUsd: number;
  /** Whether that call is in the log, and so in the bill. */
  summaryLogged: boolean;
  /** The positions of the results that they pruned. */
  pruned: ReadonlySet<number>;
  /** The context that they left. */
  context: readonly ReplayBlock[];
}

/** One recorded request, in a form that can be replayed on another context. It holds none of the log's text. */
export interface ReplayStep extends Pick<BilledTurn, "turn" | "request" | "prompt" | "pauseSeconds" | "longLived"> {
  /** The model or one of its settings changed, which loses the cache under any policy. */
  settingsChanged: boolean;
  ratesAt(prompt: number): Rates;
  newBlocks: ReplayBlock[];
  /** Tokens that left the prompt with no fold in the log, as dropped reasoning does. */
  shrunk: Shrinkage | undefined;
  folds: LoggedFolds | undefined;
  readEnd: ReadEnd;
}

export interface ReplayScript {
  agent: Agent;
  /** The system prompt and tools, which no policy can shrink. */
  headTokens: number;
  peakTokens: number;
  steps: ReplayStep[];
  /** Of each compaction that the log holds. */
  shapes: FoldShape[];
}

/** Where a log does not say, a compaction well below its largest prompt cannot be the trigger's, so it is the user's. */
const MANUAL_BELOW = 0.75;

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
  return Math.max(
    0,
    bounds.reduce((least, bound) => Math.min(least, bound), head),
  );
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

function readEndIn(context: ReplayContext, headTokens: number, read: number): ReadEnd {
  const index = context.indexAtToken(read - headTokens);
  const ending = context.blocks[index];
  if (!ending) return { position: Number.POSITIVE_INFINITY, share: 0 };
  // Another policy has no such summary, so only the length carries over.
  if (read <= headTokens || ending.kind === "summary") return { tokens: read };
  return { position: ending.position, share: (read - headTokens - context.tokensBefore(index)) / ending.tokens };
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

/** What a logged compaction was sent and what it left, in the replay's sizes. */
function shapeOf(
  turn: BilledTurn,
  usage: Usage,
  sizes: { headTokens: number; before: number; previousPrompt: number; tailTokens: number; summaryBlock: number },
): FoldShape {
  const { headTokens, before, previousPrompt, tailTokens, summaryBlock } = sizes;
  return {
    summaryTokens: usage.output,
    tailTokens,
    besideTailTokens: summaryBlock,
    sentShare: promptTokens(usage) / Math.max(1, before - tailTokens),
    cachedShare: Math.min(1, (usage.cacheRead + usage.cacheWrite) / previousPrompt),
    headReadShare: Math.min(1, turn.request.usage.cacheRead / Math.max(1, headTokens)),
  };
}

const BLOCK_KINDS = {
  turn: "assistant",
  result: "tool-result",
  prompt: "user",
  injected: "user",
  system: "user",
} as const;

/** Sizes each message so that the recorded contexts add up to the recorded prompts. Every turn must have prices. */
export function scriptOf(log: Log, turns: readonly BilledTurn[], pricing: Pricing): ReplayScript {
  const agent = agentOf(log.format);
  const headTokens = estimateHead(log, turns);
  const sources: (Said | undefined)[] = [];
  const context = new ReplayContext();
  const shapes: FoldShape[] = [];
  const peakTokens = turns.reduce((most, { prompt }) => Math.max(most, prompt), 0);

  function blocksOf(turn: BilledTurn, index: number, growth: number): ReplayBlock[] {
    const lastFold = index === 0 ? (turn.folds.findLast(({ kind }) => kind === "compaction")?.line ?? 0) : 0;
    const added = turn.added.filter((entry) => entry.line >= lastFold && (index > 0 || entry.kind !== "system"));
    const estimates = added.map((entry) => replyTokens(entry) || estimateTokens([entry]));
    const unseen = index === 0 ? growth - sum(estimates) : 0;
    // Across a fold, the prompts do not say how much was added.
    const sizes = (index > 0 && turn.folds.length > 0) || unseen > 0 ? estimates : sizesOf(added, Math.max(0, growth));
    const earlier = unseen > 0 ? [block("earlier", sources.push(undefined) - 1, unseen)] : [];
    return earlier.concat(
      added.map((entry, at) => block(BLOCK_KINDS[entry.kind], sources.push(entry) - 1, sizes[at] ?? 0)),
    );
  }

  function applyFolds(turn: BilledTurn, previous: BilledTurn): LoggedFolds {
    const before = context.tokens;
    const after = fold(turn, context.blocks, sources, turn.prompt - headTokens);
    context.replace(after);
    const compactions = turn.folds.filter((logged) => logged.kind === "compaction");
    const positions = after.flatMap(({ kind, position }) => (kind === "pruned" ? [position] : []));
    const folds = {
      count: turn.folds.length,
      compactions: compactions.length,
      pruned: new Set(positions),
      context: after,
    };
    const last = compactions.at(-1);
    if (!last) return { ...folds, manual: false, summaryUsd: 0, summaryLogged: false };
    const usage = summaryUsage(last, turn, previous, agent);
    const tailTokens = tokensOf(after.slice(1).filter(({ position }) => (sources[position]?.line ?? 0) < last.line));
    const summaryBlock = after[0]?.tokens ?? 0;
    shapes.push(
      shapeOf(turn, usage, { headTokens, before, previousPrompt: previous.prompt, tailTokens, summaryBlock }),
    );
    const manual = last.manual ?? headTokens + before < MANUAL_BELOW * peakTokens;
    const summaryUsd = summaryCost(last, usage, turn, pricing) ?? 0;
    return { ...folds, manual, summaryUsd, summaryLogged: last.request !== undefined };
  }

  const steps = turns.map((billed, index): ReplayStep => {
    const { turn, request, prompt, pauseSeconds, longLived, modelChanged, entry } = billed;
    const previous = billed.folds.length > 0 ? turns[index - 1] : undefined;
    const growth = prompt - headTokens - context.tokens;
    const newBlocks = blocksOf(billed, index, growth);
    const shrunk = growth < 0 && !previous ? context.newestTokens(-growth) : undefined;
    if (shrunk) context.shrink(shrunk);
    for (const added of newBlocks) context.push(added);
    const folds = previous && applyFolds(billed, previous);
    return {
      turn,
      request,
      prompt,
      pauseSeconds,
      longLived,
      newBlocks,
      shrunk,
      folds,
      settingsChanged: modelChanged || entry.change === "setting-changed",
      ratesAt: pricing.ratesBySize(request) as ReplayStep["ratesAt"],
      readEnd: readEndIn(context, headTokens, request.usage.cacheRead),
    };
  });
  return { agent, headTokens, peakTokens, steps, shapes };
}

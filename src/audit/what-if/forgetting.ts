import { sum } from "../../stats/sum.js";
import { type Aftermath, EXTRA_TAILS, type FileLosses } from "../losses/losses.js";
import { measuredLogs } from "../losses/pool.js";

/** What the agent re-reads after one compaction, over what it re-reads anyway. These are means, as costs add up. */
export interface RereadCharge {
  /** `logged` in the audited logs, or the `reference` from public sessions where those have none to measure. */
  source: "logged" | "reference";
  compactions: number;
  foldedTokens: number;
  tokens: number;
  requests: number;
  /** What is left of `tokens` with 2,500, 5,000, 10,000, 20,000 and 40,000 more tokens kept word for word. */
  tokensByTail: number[];
}

/** As `audit --what-if --json` gives it for the 20 Claude Code sessions that docs/losses.md describes. They keep no tail. */
const REFERENCE: RereadCharge = {
  source: "reference",
  compactions: 26,
  foldedTokens: 71_635,
  tokens: 2466,
  requests: 0.8,
  tokensByTail: [2243, 2151, 1767, 918, 733],
};

export function rereadCharge(files: readonly FileLosses[]): RereadCharge {
  const logs = measuredLogs(files);
  const [compactions, controls] = [logs.flatMap((log) => log.compactions), logs.flatMap((log) => log.controls)];
  if (compactions.length === 0) return REFERENCE;
  const mean = (values: readonly number[]): number => sum(values) / Math.max(1, values.length);
  const excess = (figure: (point: Aftermath) => number): number =>
    Math.max(0, mean(compactions.map(figure)) - mean(controls.map(figure)));
  const tokens = Math.round(excess((point) => point.rereadTokens));
  // A longer tail cannot make the agent re-read more, though the difference of two means can say so.
  let least = tokens;
  const tokensByTail = EXTRA_TAILS.map((_, index) => {
    least = Math.min(least, Math.round(excess((point) => point.rereadTokensByTail[index] ?? 0)));
    return least;
  });
  return {
    source: "logged",
    compactions: compactions.length,
    foldedTokens: Math.round(mean(compactions.map((loss) => loss.foldedTokens))),
    tokens,
    requests: Math.round(excess((point) => point.rereadRequests) * 10) / 10,
    tokensByTail,
  };
}

function tokensWithTail({ tokens, tokensByTail }: RereadCharge, extraTail: number): number {
  const [tails, figures] = [
    [0, ...EXTRA_TAILS],
    [tokens, ...tokensByTail],
  ];
  const next = tails.findIndex((tail) => tail > extraTail);
  if (next === -1) return figures.at(-1) as number;
  const [from, to] = tails.slice(next - 1) as [number, number];
  const [before, after] = figures.slice(next - 1) as [number, number];
  return before + ((after - before) * (extraTail - from)) / (to - from);
}

/** The tokens that the agent would re-read after a compaction with these sizes, where its own have the `usual` ones. */
export function rereadTokensAfter(
  charge: RereadCharge,
  sizes: { tailTokens: number; summaryTokens: number },
  usual: { tailTokens: number; summaryTokens: number },
): number {
  const measuredTail = charge.source === "logged" ? usual.tailTokens : 0;
  // The logs cannot show what a shorter tail than their own would cost, so the reference does.
  const forTail =
    sizes.tailTokens >= measuredTail
      ? tokensWithTail(charge, sizes.tailTokens - measuredTail)
      : charge.tokens + tokensWithTail(REFERENCE, sizes.tailTokens) - tokensWithTail(REFERENCE, measuredTail);
  // No log shows a shorter summary either. What it leaves out is taken to be fetched again, token for token.
  return Math.round(forTail + Math.max(0, usual.summaryTokens - sizes.summaryTokens));
}

export function requestsPerToken(charge: RereadCharge): number {
  const { requests, tokens } = charge.tokens > 0 ? charge : REFERENCE;
  return requests / tokens;
}

/** A sliding prune folds on every turn, so a prune counts by how much of a compaction's tokens it drops. */
export function rereadTokensAfterPrune({ tokens, foldedTokens }: RereadCharge, droppedTokens: number): number {
  return tokens * Math.min(1, droppedTokens / Math.max(1, foldedTokens));
}

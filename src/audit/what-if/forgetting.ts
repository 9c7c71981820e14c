import { sum } from "../../stats/sum.js";
import type { FileLosses } from "../losses/losses.js";
import { measuredLogs } from "../losses/pool.js";

/** What the agent re-reads after one compaction, over what it re-reads anyway. These are means, as costs add up. */
export interface RereadCharge {
  /** `logged` in the audited logs, or the `reference` from public sessions where those have none to measure. */
  source: "logged" | "reference";
  compactions: number;
  foldedTokens: number;
  tokens: number;
  requests: number;
}

/** A fold of a replay, with the price of what it could make the agent fetch again. */
export interface ReplayedFold {
  kind: "compaction" | "prune";
  droppedTokens: number;
  usdPerToken: number;
  usdPerRequest: number;
}

/** As `audit --what-if --json` gives it for the 20 Claude Code sessions that docs/losses.md describes. */
const REFERENCE: RereadCharge = {
  source: "reference",
  compactions: 26,
  foldedTokens: 71_635,
  tokens: 2875,
  requests: 2.1,
};

export function rereadCharge(files: readonly FileLosses[]): RereadCharge {
  const logs = measuredLogs(files);
  const [compactions, controls] = [logs.flatMap((log) => log.compactions), logs.flatMap((log) => log.controls)];
  if (compactions.length === 0) return REFERENCE;
  const mean = (values: readonly number[]): number => sum(values) / Math.max(1, values.length);
  const excess = (figure: "rereadTokens" | "rereadRequests"): number =>
    Math.max(0, mean(compactions.map((loss) => loss[figure])) - mean(controls.map((control) => control[figure])));
  return {
    source: "logged",
    compactions: compactions.length,
    foldedTokens: Math.round(mean(compactions.map((loss) => loss.foldedTokens))),
    tokens: Math.round(excess("rereadTokens")),
    requests: Math.round(excess("rereadRequests") * 10) / 10,
  };
}

/** The re-reads after a policy's folds, less those after the log's own, which the replayed turns already hold. */
export function chargeRereads(
  folds: readonly ReplayedFold[],
  recorded: readonly ReplayedFold[],
  charge: RereadCharge,
): number {
  // A sliding prune folds on every turn, so a prune counts by how much of a compaction's tokens it drops.
  const weight = ({ kind, droppedTokens }: ReplayedFold): number =>
    Math.min(1, droppedTokens / Math.max(1, kind === "prune" ? charge.foldedTokens : charge.tokens));
  const all = sum(folds.map(weight));
  const added = all - sum(recorded.map(weight));
  if (added <= 0) return 0;
  const usd = folds.map(
    (fold) => weight(fold) * (charge.tokens * fold.usdPerToken + charge.requests * fold.usdPerRequest),
  );
  return (sum(usd) * added) / all;
}

import { sumKnown } from "../models/prices.js";
import { promptTokens, type Usage } from "../models/usage.js";
import { isFold, isSaid, type Log, type LoggedTurn } from "../transcripts/log.js";
import { agentOf } from "./agents/agents.js";
import { billsOf, type ModelBill, mergeBills, totalUsage, unpricedCharges } from "./bill.js";
import { type BilledTurn, billedTurns } from "./billed-turns.js";
import { estimateTokens, FoldLedger, type LoggedFold } from "./folds.js";
import { type CacheMiss, missAt } from "./misses.js";
import { Pricing } from "./pricing.js";

/** Where one transcript's money went. Counts cover the active branch, and the bill every call in the file. */
export interface FileAudit {
  path: string;
  format: string;
  /** Its number, from 1, in a file that holds several conversations. */
  conversation?: number;
  userMessages: number;
  assistantTurns: number;
  toolCalls: number;
  toolResults: number;
  compactions: number;
  /** Null when the log records none. */
  usage: Usage | null;
  /** Null when the log has no usage, or a model no prices. */
  costUsd: number | null;
  /** The share of all prompt tokens that were read from the cache. Null without cache figures. */
  cacheHitRate: number | null;
  models: ModelBill[];
  /** How many of its responses an earlier file was billed for. */
  billedElsewhere: number;
  /** Costliest first. */
  cacheMisses: CacheMiss[];
  folds: LoggedFold[];
  unknownEntries: Record<string, number>;
  warnings: string[];
}

/** Part of each warning of calls or tokens that the log leaves out. */
export const BILL_IS_HIGHER = "so the real bill is higher";

type MissSize = Pick<CacheMiss, "lostUsd" | "lostTokens">;

export function byLoss(a: MissSize, b: MissSize): number {
  return (b.lostUsd ?? 0) - (a.lostUsd ?? 0) || b.lostTokens - a.lostTokens;
}

/** Some versions of Claude Code log the output figure from the start of the stream. */
function outputWarning({ entries }: Log): string[] {
  const billed = entries.filter(
    (entry): entry is LoggedTurn => entry.kind === "turn" && entry.request !== undefined && !entry.copy,
  );
  const logged = billed.reduce((sum, turn) => sum + (turn.request?.usage.output ?? 0), 0);
  const written = estimateTokens(billed);
  if (logged >= written / 2 || written < 1000) return [];
  return [`the log counts ${logged} output tokens for replies of about ${written}, ${BILL_IS_HIGHER}`];
}

export function auditLog(path: string, log: Log): FileAudit {
  const { entries, requests } = log;
  const pricing = new Pricing(requests);
  const counts = { userMessages: 0, assistantTurns: 0, toolCalls: 0, toolResults: 0, compactions: 0 };
  for (const entry of entries) {
    if (isSaid(entry) && entry.inherited) continue;
    if (entry.kind === "prompt") counts.userMessages++;
    else if (entry.kind === "result") counts.toolResults++;
    else if (entry.kind === "compaction") counts.compactions++;
    else if (entry.kind === "turn") {
      if (!entry.unfinished) counts.assistantTurns++;
      counts.toolCalls += entry.calls;
    }
  }

  const cacheMisses: CacheMiss[] = [];
  const folds = entries.filter(isFold);
  const ledger = new FoldLedger(folds, pricing, agentOf(log.format));
  let previous: BilledTurn | undefined;
  for (const turn of billedTurns(entries, true)) {
    const miss = turn.entry.copy ? undefined : missAt(turn, previous, pricing);
    if (miss) cacheMisses.push(miss);
    ledger.add(turn, previous, miss ? miss.lostUsd : 0);
    previous = turn;
  }

  const models = mergeBills(billsOf(requests, pricing));
  const usage = requests.length > 0 ? totalUsage(models) : null;
  const cacheReported = requests.some((request) => !request.cacheUnreported);
  return {
    path,
    format: log.format,
    ...(log.conversation && { conversation: log.conversation }),
    ...counts,
    usage,
    costUsd: usage ? sumKnown(models.map((bill) => bill.costUsd)) : (log.costUsd ?? null),
    cacheHitRate:
      usage && models.length > 0 && cacheReported ? usage.cacheRead / Math.max(1, promptTokens(usage)) : null,
    models,
    billedElsewhere: requests.filter((request) => request.billedElsewhere).length,
    cacheMisses: cacheMisses.sort(byLoss),
    folds: ledger.close(),
    unknownEntries: log.unknownEntries,
    warnings: [...log.warnings, ...log.doubts, ...unpricedCharges(requests), ...outputWarning(log)],
  };
}

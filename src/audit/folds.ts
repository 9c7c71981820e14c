import { costAt, totalOf } from "../models/prices.js";
import { NO_USAGE, promptTokens, type Usage } from "../models/usage.js";
import { CHARS_PER_TOKEN } from "../probes/mining/cuts.js";
import type { Compaction, Prune, Said } from "../transcripts/log.js";
import type { Agent } from "./agents/agent.js";
import { type BilledTurn, followsIdle } from "./billed-turns.js";
import type { Pricing } from "./pricing.js";

/** A compaction or prune that the log records. Figures are null where the log has no usage around it. */
export interface LoggedFold {
  kind: "compaction" | "prune";
  line: number;
  /** Set if the log does not mark it, and it was found by comparing requests. */
  inferred?: boolean;
  /** The log's own figure, or else the prompt before less the prompt after. */
  savedTokens: number | null;
  /** The saved tokens at the price of a cache read, on each turn up to the next compaction. */
  savedUsd: number | null;
  /** What the next turn was billed. */
  nextUsage: Usage | null;
  /** The cache miss that it caused. */
  lostUsd: number | null;
  /** The summarising call: an estimate, unless `summaryLogged`. Zero for a prune. */
  summaryUsd: number | null;
  summaryLogged: boolean;
}

/** For a summary that the log holds only in encrypted form, and for a what-if on logs that hold none. */
export const ASSUMED_SUMMARY_TOKENS = 4000;

export function estimateTokens(entries: readonly Said[]): number {
  return Math.ceil(entries.reduce((sum, entry) => sum + entry.chars, 0) / CHARS_PER_TOKEN);
}

/** The summarising call: the log's own, or else an estimate of it as this agent sends it. */
export function summaryUsage(fold: Compaction, after: BilledTurn, previous: BilledTurn, agent: Agent): Usage {
  if (fold.request) return fold.request.usage;
  const output = estimateTokens(fold.summary) || ASSUMED_SUMMARY_TOKENS;
  if (agent.summaryRequest.sends === "folded") {
    return { ...NO_USAGE, uncachedInput: Math.max(0, previous.prompt - after.prompt) + output, output };
  }
  const unsent = estimateTokens(
    after.added.filter(({ line }) => line < fold.line && !fold.context.some((kept) => kept.line === line)),
  );
  // The pause that is measured holds the compaction itself.
  const pauseSeconds = (after.pauseSeconds ?? 0) - (fold.waitSeconds ?? 0);
  const warm = !followsIdle({ ...after, pauseSeconds }, after.longLived);
  const cached = agent.summaryRequest.cached ? previous.prompt : 0;
  const uncachedInput = previous.prompt - cached + unsent;
  return { uncachedInput, cacheRead: warm ? cached : 0, cacheWrite: warm ? 0 : cached, output };
}

export function summaryCost(fold: Compaction, usage: Usage, after: BilledTurn, pricing: Pricing): number | null {
  if (fold.request) {
    const parts = pricing.parts(fold.request);
    return parts && totalOf(parts);
  }
  const rates = pricing.ratesAtSize(after.request, promptTokens(usage));
  return rates && totalOf(costAt(rates, usage, after.longLived ? usage.cacheWrite : 0));
}

/** Follows the turns of a log and works out what each of its folds saved and cost. */
export class FoldLedger {
  private readonly folds = new Map<Compaction | Prune, LoggedFold>();
  /** Dollars for reading one token on every turn so far. */
  private readUsd: number | null = 0;
  private saving: { fold: LoggedFold; since: number | null }[] = [];

  constructor(
    logged: readonly (Compaction | Prune)[],
    private readonly pricing: Pricing,
    private readonly agent: Agent,
  ) {
    for (const fold of logged) {
      const { kind, line } = fold;
      const savedTokens = (kind === "prune" ? fold.savedTokens : undefined) ?? null;
      const unknown = { savedUsd: null, nextUsage: null, lostUsd: null, summaryUsd: kind === "prune" ? 0 : null };
      this.folds.set(fold, {
        kind,
        line,
        ...(fold.inferred && { inferred: true }),
        savedTokens,
        ...unknown,
        summaryLogged: "request" in fold && !!fold.request,
      });
    }
  }

  add(turn: BilledTurn, previous: BilledTurn | undefined, lostUsd: number | null): void {
    if (turn.entry.copy) {
      for (const fold of turn.folds) this.folds.delete(fold);
      return;
    }
    if (turn.folds.length > 0) this.open(turn, previous, lostUsd);
    if (this.saving.length === 0 || this.readUsd === null) return;
    const rates = this.pricing.rates(turn.request);
    this.readUsd = rates && this.readUsd + rates.cacheRead;
  }

  close(): LoggedFold[] {
    this.settle();
    return [...this.folds.values()];
  }

  private open(turn: BilledTurn, previous: BilledTurn | undefined, lostUsd: number | null): void {
    // Where folds share a turn, its shrinking and its miss are counted once.
    const blamed = turn.folds.findLast((fold) => fold.kind === "compaction") ?? turn.folds.at(-1);
    if (blamed?.kind === "compaction") this.settle();
    for (const logged of turn.folds) {
      const fold = this.folds.get(logged) as LoggedFold;
      fold.nextUsage = turn.request.usage;
      if (!previous) continue;
      const shrank = Math.max(0, previous.prompt - turn.prompt);
      fold.savedTokens ??= logged === blamed ? shrank : 0;
      fold.lostUsd = logged === blamed ? lostUsd : 0;
      if (logged.kind === "compaction") {
        fold.summaryUsd = summaryCost(logged, summaryUsage(logged, turn, previous, this.agent), turn, this.pricing);
      }
      if (logged === blamed || blamed?.kind === "prune") this.saving.push({ fold, since: this.readUsd });
    }
  }

  private settle(): void {
    for (const { fold, since } of this.saving) {
      if (this.readUsd !== null && since !== null) fold.savedUsd = (fold.savedTokens ?? 0) * (this.readUsd - since);
    }
    this.saving = [];
    this.readUsd = 0;
  }
}

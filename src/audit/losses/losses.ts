import { createHash } from "node:crypto";
import { CONTROL_SIZES, type Cut, compactionCuts, controlCuts } from "../../probes/mining/cuts.js";
import { layOut } from "../../probes/mining/items.js";
import { LineIndex } from "../../probes/mining/rereads.js";
import { saidText } from "../../probes/mining/text.js";
import { type Origin, type Use, ValueIndex } from "../../probes/mining/uses.js";
import type { ValueKind } from "../../probes/mining/values.js";
import { LIMITS, overLimit } from "../../transcripts/limits.js";
import { isSaid, type Log, type Said } from "../../transcripts/log.js";
import { estimateTokens } from "../folds.js";
import { Pricing } from "../pricing.js";
import { type LoggedReread, priceRereads, type RereadCost, rereadCost, rereadsByTarget } from "./rereads.js";

/** A value that stood only in the folded part, and that the agent then put in a tool call. */
export interface UsedValue {
  value: string;
  kind: ValueKind;
  origin: Origin;
  /** Null when the summary cannot be read. */
  inSummary: boolean | null;
  /** Of the call. */
  turn: number;
  line: number;
  /** What gave it again before the agent wrote it. Null if nothing in the log did. */
  givenAgain: { by: "result" | "message"; turn: number; line: number } | null;
}

/** What one of a log's own compactions lost. */
export interface CompactionLoss extends RereadCost {
  line: number;
  /** The first turn after it. */
  turn: number;
  /** Under 30 where the log or the next compaction comes first. */
  horizonTurns: number;
  /** An earlier file holds it too, with the same horizon, as when a session is resumed or forked. */
  copied: boolean;
  foldedTokens: number;
  /** Null when the summary is encrypted or not in the log. */
  summaryTokens: number | null;
  used: number;
  inSummary: number | null;
  /** Used values that the summary did not show, and that a tool result brought back. */
  fetchedAgain: number;
  values: UsedValue[];
  /** Largest first. */
  rereads: LoggedReread[];
}

export interface FileLosses {
  evidence: "logged";
  compactions: CompactionLoss[];
  /** The same measure where no compaction happened. A log without a compaction has none. */
  controls: (RereadCost & { turn: number })[];
}

export function wasFetchedAgain({ inSummary, givenAgain }: UsedValue): boolean {
  return !inSummary && givenAgain?.by === "result";
}

function textOf(entries: readonly Said[]): string {
  return entries.map(({ message }) => (message ? saidText(message) : "")).join("\n");
}

function usedValue({ turn, line, givenBy, inSummary, ...use }: Use, readable: boolean): UsedValue {
  const by = givenBy?.entry.kind === "result" ? "result" : "message";
  return {
    ...use,
    inSummary: readable ? inSummary : null,
    turn,
    line,
    givenAgain: givenBy ? { by, turn: givenBy.turn, line: givenBy.entry.line } : null,
  };
}

/** What each compaction of a log lost, or the reason why that is unknown. `seen` collects the compactions of a set of logs. */
export function lossesOf(log: Log, seen = new Set<string>()): FileLosses | string {
  if (!log.entries.some(({ kind }) => kind === "compaction"))
    return { evidence: "logged", compactions: [], controls: [] };
  if (log.entries.some((entry) => isSaid(entry) && !entry.message))
    return overLimit("the file", LIMITS.conversationBytes);
  const { items, stretches } = layOut(log.entries);
  const cuts = compactionCuts(stretches);
  const [index, lines, pricing] = [new ValueIndex(items, cuts), new LineIndex(items), new Pricing(log.requests)];
  const turnAfter = ({ at }: Cut): number => (items[at - 1]?.turn ?? 0) + 1;
  const rereadsAt = (cut: Cut): ReturnType<typeof priceRereads> =>
    priceRereads(lines.rereads(cut), items.slice(cut.at, cut.end), pricing);
  // Otherwise the points without a re-read would be the only ones with a cost, and their $0 the median.
  const priced = log.entries.some((entry) => entry.kind === "turn" && entry.request && pricing.rates(entry.request));
  const costOf: typeof rereadCost = (rereads) => ({ ...rereadCost(rereads), ...(!priced && { rereadUsd: null }) });

  const identities: string[] = [];
  const compactions = cuts.map(({ compaction, ...cut }): CompactionLoss => {
    const { summary } = compaction;
    const readable = estimateTokens(summary) > 0;
    const values = index.uses(cut, summary).map((use) => usedValue(use, readable));
    const tokens = (from: number, to: number): number =>
      estimateTokens(items.slice(from, to).map(({ entry }) => entry));
    const kept = tokens(cut.keptFrom, cut.at) - estimateTokens(summary);
    const rereads = rereadsAt(cut);
    const horizon = items.slice(cut.at, cut.end);
    const identity = createHash("sha256").update(textOf(summary));
    for (const { entry } of horizon) identity.update(entry.kind === "result" ? entry.callId : `${entry.chars}`);
    identities.push(identity.digest("base64"));
    return {
      copied: seen.has(identities.at(-1) as string),
      line: compaction.line,
      turn: turnAfter(cut),
      horizonTurns: cut.turns,
      foldedTokens: Math.max(0, tokens(cut.from, cut.keptFrom) - kept),
      summaryTokens: readable ? estimateTokens(summary) : null,
      used: values.length,
      inSummary: readable ? values.filter((value) => value.inSummary).length : null,
      fetchedAgain: values.filter(wasFetchedAgain).length,
      ...costOf(rereads),
      values,
      rereads: rereadsByTarget(rereads, readable ? textOf(summary) : null, horizon),
    };
  });
  for (const identity of identities) seen.add(identity);
  const controls = controlCuts(items, stretches, CONTROL_SIZES).map((cut) => ({
    turn: turnAfter(cut),
    ...costOf(rereadsAt(cut)),
  }));
  return { evidence: "logged", compactions, controls };
}

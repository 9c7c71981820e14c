import { createHash } from "node:crypto";
import { CONTROL_SIZES, type Cut, compactionCuts, controlCuts } from "../../probes/mining/cuts.js";
import { layOut } from "../../probes/mining/items.js";
import { saidText } from "../../probes/mining/text.js";
import { type Origin, type Use, ValueIndex } from "../../probes/mining/uses.js";
import type { ValueKind } from "../../probes/mining/values.js";
import { sum } from "../../stats/sum.js";
import { LIMITS, overLimit } from "../../transcripts/limits.js";
import { type Compaction, isSaid, type Log, type Said } from "../../transcripts/log.js";
import { agentOf } from "../agents/agents.js";
import { estimateTokens, type LoggedFold } from "../folds.js";
import { Pricing } from "../pricing.js";
import { LineIndex } from "./line-index.js";
import { type Place, PlaceIndex } from "./places.js";
import {
  type LoggedReread,
  priceRereads,
  type RereadCost,
  readsBeforeEdits,
  rereadCost,
  rereadsByTarget,
} from "./rereads.js";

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

/** The sizes of tail for which the re-reads are worked out again. */
export const EXTRA_TAILS = [2500, 5000, 10_000, 20_000, 40_000];

/** What the agent did after a point of its log. One function measures it, with or without a compaction there. */
export interface Aftermath extends RereadCost {
  /** The first turn after the point. */
  turn: number;
  /** The tokens that it would still have re-read with each of `EXTRA_TAILS` kept as well. */
  rereadTokensByTail: number[];
  places: Place[];
}

/** What one of a log's own compactions cost and lost. */
export interface CompactionLoss extends Aftermath {
  line: number;
  /** The user asked for it. Null where the log does not say. */
  manual: boolean | null;
  waitSeconds: number | null;
  /** The summarising call, and the cache miss on the next turn. Null without usage or prices. */
  summaryUsd: number | null;
  cacheMissUsd: number | null;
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
  controls: Aftermath[];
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

/** The mean size of the work that compactions kept or attached again. The user's words are left out: no tool returns them. */
function keptTokens(compactions: readonly Compaction[]): number {
  const isWork = (entry: Said): boolean => entry.kind === "turn" || entry.kind === "result" || entry.attached === true;
  return sum(compactions.map(({ context }) => estimateTokens(context.filter(isWork)))) / compactions.length;
}

/** What each compaction of a log lost, or the reason why that is unknown. `seen` collects the compactions of a set of logs. */
export function lossesOf(log: Log, folds: readonly LoggedFold[], seen = new Set<string>()): FileLosses | string {
  if (log.missing) return log.missing;
  const logged = log.entries.filter((entry) => entry.kind === "compaction");
  if (logged.length === 0) return { evidence: "logged", compactions: [], controls: [] };
  if (log.entries.some((entry) => isSaid(entry) && !entry.message))
    return overLimit("the file", LIMITS.conversationBytes);
  const { items, stretches } = layOut(log.entries);
  const cuts = compactionCuts(stretches);
  const index = new ValueIndex(items, cuts);
  const lines = new LineIndex(items);
  const places = new PlaceIndex(items);
  const pricing = new Pricing(log.requests);
  const foldsByLine = new Map(folds.filter(({ kind }) => kind === "compaction").map((fold) => [fold.line, fold]));
  // Otherwise the points without a re-read would be the only ones with a cost, and their $0 the median.
  const priced = log.entries.some((entry) => entry.kind === "turn" && entry.request && pricing.rates(entry.request));

  function follow(cut: Cut): { aftermath: Aftermath; rereads: ReturnType<typeof priceRereads> } {
    const horizon = items.slice(cut.at, cut.end);
    const rereads = priceRereads(lines.rereads(cut), horizon, pricing);
    const aftermath = {
      turn: (items[cut.at - 1]?.turn ?? 0) + 1,
      ...rereadCost(rereads, agentOf(log.format).readsBeforeEdit ? readsBeforeEdits(horizon) : undefined),
      ...(!priced && { rereadUsd: null }),
      rereadTokensByTail: EXTRA_TAILS.map((tail) => (rereads.length > 0 ? lines.tokensBeyond(cut, tail) : 0)),
      places: places.after(cut),
    };
    return { aftermath, rereads };
  }

  const identities: string[] = [];
  const compactions = cuts.map(({ compaction, ...cut }): CompactionLoss => {
    const { summary } = compaction;
    const readable = estimateTokens(summary) > 0;
    const values = index.uses(cut, summary).map((use) => usedValue(use, readable));
    const tokens = (from: number, to: number): number =>
      estimateTokens(items.slice(from, to).map(({ entry }) => entry));
    const kept = tokens(cut.keptFrom, cut.at) - estimateTokens(summary);
    const { aftermath, rereads } = follow(cut);
    const horizon = items.slice(cut.at, cut.end);
    const identity = createHash("sha256").update(textOf(summary));
    for (const { entry } of horizon) identity.update(entry.kind === "result" ? entry.callId : `${entry.chars}`);
    identities.push(identity.digest("base64"));
    return {
      copied: seen.has(identities.at(-1) as string),
      line: compaction.line,
      manual: compaction.manual ?? null,
      waitSeconds: compaction.waitSeconds ?? null,
      summaryUsd: foldsByLine.get(compaction.line)?.summaryUsd ?? null,
      cacheMissUsd: foldsByLine.get(compaction.line)?.lostUsd ?? null,
      horizonTurns: cut.turns,
      foldedTokens: Math.max(0, tokens(cut.from, cut.keptFrom) - kept),
      summaryTokens: readable ? estimateTokens(summary) : null,
      used: values.length,
      inSummary: readable ? values.filter((value) => value.inSummary).length : null,
      fetchedAgain: values.filter(wasFetchedAgain).length,
      ...aftermath,
      values,
      rereads: rereadsByTarget(rereads, readable ? textOf(summary) : null, horizon),
    };
  });
  for (const identity of identities) seen.add(identity);
  // A control point keeps as much as the log's compactions did, and has as much history before it whatever they kept.
  const recentTokens = keptTokens(logged);
  const foldedTokens = CONTROL_SIZES.foldedTokens + Math.max(0, CONTROL_SIZES.recentTokens - recentTokens);
  const controls = controlCuts(items, stretches, { ...CONTROL_SIZES, recentTokens, foldedTokens });
  return { evidence: "logged", compactions, controls: controls.map((cut) => follow(cut).aftermath) };
}

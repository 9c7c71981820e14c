import { basename } from "node:path";
import type { Message } from "../../conversation/message.js";
import { InputError } from "../../errors.js";
import type { ScenarioRun } from "../../experiment/run.js";
import { drawFrom } from "../../probes/draw.js";
import { type Cut, type CutSizes, controlCuts } from "../../probes/mining/cuts.js";
import { type Item, layOut } from "../../probes/mining/items.js";
import { type Use, ValueIndex } from "../../probes/mining/uses.js";
import { formatTokens, plural } from "../../text/format.js";
import { pruned } from "../../transcripts/context.js";
import { findLogs, readLogs } from "../../transcripts/find.js";
import { repaired } from "../../transcripts/load.js";
import type { Log } from "../../transcripts/log.js";

/** A point of a log: what came before it, and what the real agent went on to need from the older part of that. */
export interface LogCut {
  /** The log's file name. */
  log: string;
  /** The log's number, which is the unit of the statistics. */
  trial: number;
  /** The first turn after the cut, and its line. */
  turn: number;
  line: number;
  history: Message[];
  needed: Pick<Use, "value" | "kind" | "origin" | "turn" | "line">[];
}

export interface CutPlan extends CutSizes {
  transcript: string;
  cuts: number;
  /** A cut with fewer needed values is not worth its fold. */
  fewestValues: number;
}

/** Makes the history only for a cut that is drawn. */
type Candidate = (trial: number) => LogCut;

const NAMED_LOGS = 5;

function historyAt(items: readonly Item[], { from, at }: Cut): Message[] {
  const shown = items.slice(from, at);
  return repaired(
    shown.map(({ entry, clearedAt }) => (clearedAt !== undefined && clearedAt <= at ? pruned(entry) : entry)),
  ).messages;
}

/** A log's cuts, or why it has none. `seen` keeps out those that a resumed session copied from another file. */
function candidatesOf(name: string, log: Log, plan: CutPlan, seen: Set<string>): Candidate[] | string {
  if (log.missing) return log.missing.replace(/\.$/, "");
  const { items, stretches } = layOut(log.entries);
  const cuts = controlCuts(items, stretches, plan);
  if (cuts.length === 0) {
    const before = formatTokens(plan.foldedTokens + plan.recentTokens);
    return `too short, since the test takes about ${before} tokens and then ${plan.fewestTurns} turns, clear of any compaction`;
  }
  const index = new ValueIndex(items, cuts);
  const candidates = cuts.flatMap((cut): Candidate[] => {
    const needed = index.uses(cut).flatMap(({ givenBy, inSummary: _, ...use }) => (givenBy ? [] : [use]));
    const { turn, entry } = items[cut.at] as Item;
    const identity = JSON.stringify([entry.message, needed.map(({ value }) => value)]);
    if (needed.length < plan.fewestValues || seen.has(identity)) return [];
    seen.add(identity);
    return [(trial) => ({ log: name, trial, turn, line: entry.line, history: historyAt(items, cut), needed })];
  });
  return candidates.length > 0 ? candidates : "no new place after which the agent needed enough older values";
}

function listed(names: readonly string[]): string {
  const more = names.length > NAMED_LOGS ? ` and ${names.length - NAMED_LOGS} more` : "";
  return names.toSorted().slice(0, NAMED_LOGS).join(", ") + more;
}

/** Draws cuts by seed, one from each log before a second from any. It reads no more logs than it needs. */
export async function drawCuts(run: ScenarioRun, plan: CutPlan): Promise<{ cuts: LogCut[]; leftOut: string[] }> {
  const { found, skipped } = await findLogs([plan.transcript]);
  const logs: Candidate[][] = [];
  const unused = new Map<string, string[]>();
  const seen = new Set<string>();
  const leaveOut = (name: string, why: string): unknown => unused.set(why, [...(unused.get(why) ?? []), name]);
  for await (const { path, log } of readLogs(
    { found: drawFrom(run.seed, "logs").shuffle(found), skipped },
    { keepText: true, ...run.generator.logReading },
  )) {
    const name = basename(path) + (log.conversation ? `#${log.conversation}` : "");
    run.note(...log.warnings.map((warning) => `${name}: ${warning}`));
    const candidates = candidatesOf(name, log, plan, seen);
    if (typeof candidates === "string") leaveOut(name, candidates);
    else if (logs.push(drawFrom(run.seed, `cuts of ${name}`).shuffle(candidates)) === plan.cuts) break;
  }
  const unread = skipped.find(({ named }) => named);
  if (unread) throw new InputError(`${unread.path}: ${unread.reason}`);
  for (const { path, reason } of skipped) leaveOut(basename(path), reason);
  const cuts = logs
    .flatMap((candidates, log) => candidates.map((make, round) => ({ make, log, round })))
    .sort((a, b) => a.round - b.round)
    .slice(0, plan.cuts)
    .map(({ make, log }) => make(log + 1))
    .sort((a, b) => a.trial - b.trial || a.turn - b.turn);
  const leftOut = [...unused].map(
    ([why, names]) => `Left out, ${plural(names.length, "file")} (${listed(names)}): ${why}.`,
  );
  return { cuts, leftOut };
}

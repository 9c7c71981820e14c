import { partsOf } from "../../conversation/message.js";
import { contextAfter } from "../../transcripts/context.js";
import { type Compaction, isSaid, type LogEntry, type Said } from "../../transcripts/log.js";
import { type MinedCall, mineCall } from "./calls.js";

/** A message in the order in which the model met it. What a compaction keeps comes again after it. */
export interface Item {
  entry: Said;
  /** The turn that it is or follows, counted from 1 as the audit counts them. */
  turn: number;
  calls: (MinedCall & { line: number })[];
  /** For a result, the call that it answers. */
  answers: Item["calls"][number] | undefined;
  /** For a message that the log pruned or replaced, the place among the items from which it was gone. */
  clearedAt?: number;
}

/** From one compaction to the next. The numbers are places among the items. */
export interface Stretch {
  opening: Compaction | undefined;
  start: number;
  /** Where what the compaction left behind ends. */
  resumed: number;
  end: number;
  turns: number[];
}

/** Lays out a log that was read with its text. */
export function layOut(entries: readonly LogEntry[]): { items: Item[]; stretches: Stretch[] } {
  const items: Item[] = [];
  let stretch: Stretch = { opening: undefined, start: 0, resumed: 0, end: 0, turns: [] };
  const stretches = [stretch];
  const callsById = new Map<string, Item["calls"][number]>();
  const results = new Map<string, Item>();
  const firstTurn = entries.findIndex((entry) => entry.kind !== "system");
  let turn = 0;

  function add(entry: Said): void {
    const calls = (entry.message ? partsOf(entry.message) : []).flatMap((part, at) => {
      if (part.type !== "tool-call" || entry.kind !== "turn") return [];
      const mined = { ...mineCall(part), line: entry.partLines?.[at] ?? entry.line };
      callsById.set(part.id, mined);
      return mined;
    });
    const item = {
      entry,
      turn,
      calls,
      answers: entry.kind === "result" ? callsById.get(entry.callId) : undefined,
    };
    if (entry.kind === "result") results.set(entry.callId, item);
    stretch.end = items.push(item);
  }

  for (const entry of entries) {
    if (entry.kind === "compaction") {
      stretch = { opening: entry, start: items.length, resumed: 0, end: items.length, turns: [] };
      stretches.push(stretch);
      for (const kept of contextAfter([...entries.slice(0, firstTurn), entry])) add(kept);
      stretch.resumed = items.length;
    } else if (entry.kind === "prune") {
      for (const item of entry.callIds.flatMap((id) => results.get(id) ?? [])) item.clearedAt ??= items.length;
    } else if (entry.kind === "edit") {
      const edited = items.findLast((item) => item.entry === entry.target);
      if (edited) edited.clearedAt ??= items.length;
    } else if (isSaid(entry)) {
      if (entry.kind === "turn" && !entry.unfinished) {
        turn++;
        stretch.turns.push(items.length);
      }
      add(entry);
    }
  }
  return { items, stretches };
}

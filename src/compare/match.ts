import { isDeepStrictEqual } from "node:util";
import { groupBy } from "../group.js";
import { type Entry, hasResult, testFieldsSchema } from "../results/schema.js";

/** The judgement of a measurement, and how it was come by. */
const NOT_MEASURED = new Set([
  ...Object.keys(testFieldsSchema.shape),
  ...["verdict", "reason", "evidence", "previous", "notes", "warnings", "presentation"],
]);

/** A replay measures what its recording did. */
function measurementsOf(entry: Entry): object {
  return Object.fromEntries(Object.entries(entry).filter(([field]) => !NOT_MEASURED.has(field)));
}

/** Whether `whole` has every field of `part`, at any depth, with the same value. */
function holds(whole: unknown, part: unknown): boolean {
  if (typeof whole !== "object" || typeof part !== "object" || !whole || !part) return whole === part;
  if (Array.isArray(part) && (!Array.isArray(whole) || whole.length !== part.length)) return false;
  return Object.entries(part).every(([key, value]) => holds(Reflect.get(whole, key), value));
}

/** The same replies to the same requests, so only the scorer can have moved the rates. */
function isRescored(newer: Entry, older: Entry): boolean {
  if (!hasResult(newer) || !hasResult(older) || !older.recording) return false;
  const { figures, summaries } = older.presentation;
  return (
    newer.recording?.recordedAt === older.recording.recordedAt &&
    holds([newer.spend, newer.presentation.summaries], [older.spend, summaries]) &&
    figures.every((old) => old.rate || newer.presentation.figures.some((figure) => holds(figure, old)))
  );
}

/** 0 for a result of the first release, 1 for one of the second, and 2 for a later one. */
function releaseOf(entry: Entry): number {
  if (!hasResult(entry)) return 2;
  return entry.presentation.migrated ? 0 : entry.readerReasoning === undefined ? 1 : 2;
}

/** A field that did not yet exist when the older report was written is no change, and nor is a newer scorer. */
export function measureTheSame(one: Entry, other: Entry): boolean {
  const [older, newer] = releaseOf(other) < releaseOf(one) ? [other, one] : [one, other];
  if (releaseOf(older) === releaseOf(newer)) return isDeepStrictEqual(measurementsOf(newer), measurementsOf(older));
  return holds(measurementsOf(newer), measurementsOf(older)) || isRescored(newer, older);
}

const compactorOf = (entry: Entry): string => (hasResult(entry) ? entry.compactor : "");
const settingsOf = (entry: Entry): unknown[] => (hasResult(entry) ? [entry.summaryModel, entry.scale, entry.seed] : []);

/** From the surest to the loosest, which follows a renamed test, a swapped compactor or a changed model. */
const RULES: readonly { keyOf(entry: Entry): unknown[]; also?(one: Entry, other: Entry): boolean }[] = [
  { keyOf: (entry) => [entry.file, entry.test, entry.model], also: measureTheSame },
  { keyOf: (entry) => [entry.file, entry.test, entry.model, compactorOf(entry), settingsOf(entry)] },
  { keyOf: (entry) => [entry.file, entry.test, entry.model, compactorOf(entry)] },
  { keyOf: (entry) => [entry.test, entry.model] },
  { keyOf: (entry) => [entry.file, entry.model, compactorOf(entry)] },
  { keyOf: (entry) => [entry.test, compactorOf(entry)] },
];

/** Each new entry's counterpart in the old report. Where several could be, none is guessed. */
export function matchEntries(old: readonly Entry[], current: readonly Entry[]): Map<Entry, Entry> {
  const matches = new Map<Entry, Entry>();
  for (const { keyOf, also = () => true } of RULES) {
    const key = (entry: Entry): string => JSON.stringify([entry.scenario, keyOf(entry)]);
    const taken = new Set(matches.values());
    const candidates = groupBy(
      old.filter((entry) => !taken.has(entry)),
      key,
    );
    const unmatched = current.filter((entry) => !matches.has(entry));
    for (const [name, group] of groupBy(unmatched, key)) {
      for (const entry of group) {
        const [other, ...more] = candidates.get(name)?.filter((candidate) => also(candidate, entry)) ?? [];
        if (other && more.length === 0 && group.filter((peer) => also(other, peer)).length === 1)
          matches.set(entry, other);
      }
    }
  }
  return matches;
}

import { groupBy } from "../group.js";
import { type Entry, hasResult } from "../results/schema.js";

/** What was measured, without the judgement of it or how it was obtained: a replay measures what its recording did. */
export function measurementsOf(entry: Entry): string {
  const { verdict, reason, evidence, test, file, expected, recording, previous, comparisons, ...measured } = entry;
  return JSON.stringify({ ...measured, notes: undefined });
}

const compactorOf = (entry: Entry): string => (hasResult(entry) ? entry.compactor : "");
const settingsOf = (entry: Entry): unknown[] => (hasResult(entry) ? [entry.summaryModel, entry.scale, entry.seed] : []);

/** From the surest to the loosest, which follows a renamed test, a swapped compactor or a changed model. */
const KEYS: readonly ((entry: Entry) => unknown[])[] = [
  (entry) => [entry.file, entry.test, measurementsOf(entry)],
  (entry) => [entry.file, entry.test, entry.model, compactorOf(entry), settingsOf(entry)],
  (entry) => [entry.file, entry.test, entry.model, compactorOf(entry)],
  (entry) => [entry.test, entry.model],
  (entry) => [entry.file, entry.model, compactorOf(entry)],
  (entry) => [entry.test, compactorOf(entry)],
];

/** Each new entry's counterpart in the old report. Where several could be, none is guessed. */
export function matchEntries(old: readonly Entry[], current: readonly Entry[]): Map<Entry, Entry> {
  const matches = new Map<Entry, Entry>();
  for (const keyOf of KEYS) {
    const key = (entry: Entry): string => JSON.stringify([entry.scenario, keyOf(entry)]);
    const taken = new Set(matches.values());
    const candidates = groupBy(
      old.filter((entry) => !taken.has(entry)),
      key,
    );
    for (const [name, group] of groupBy(
      current.filter((entry) => !matches.has(entry)),
      key,
    )) {
      const others = candidates.get(name);
      if (group.length === 1 && others?.length === 1) matches.set(group[0], others[0]);
    }
  }
  return matches;
}

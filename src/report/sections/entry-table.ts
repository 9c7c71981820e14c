import { distinct } from "../../group.js";
import type { ScenarioEntry } from "../../results/schema.js";
import { type Block, type Cell, left, table } from "../../scenarios/blocks.js";
import { type Column, oneLine } from "../../text/format.js";

function compactorOf({ compactor, summaryModel }: ScenarioEntry): string {
  return summaryModel ? `${compactor} on ${summaryModel}` : compactor;
}

const TEST = { title: "Test", of: ({ test }: ScenarioEntry): string => oneLine(test, 48) };
const TRAITS = [
  { title: "Compactor", of: compactorOf },
  { title: "Model", of: ({ model }: ScenarioEntry): string => model },
  { title: "Evidence", of: ({ evidence }: ScenarioEntry): string => evidence },
];

function traitsOf(entry: ScenarioEntry): string {
  return TRAITS.map(({ of }) => of(entry)).join(" · ");
}

/** "truncate · sim/openai · simulated", and the test's name if that leaves it in doubt among `peers`. */
export function labelOf(entry: ScenarioEntry, peers: readonly ScenarioEntry[] = []): string {
  const twin = peers.some((peer) => peer.test !== entry.test && traitsOf(peer) === traitsOf(entry));
  return twin ? `${traitsOf(entry)} · ${TEST.of(entry)}` : traitsOf(entry);
}

/** Rows of several results. What they share goes into the caption, and what tells them apart into the first columns. */
export function entryTable<Entry extends ScenarioEntry>(
  title: string,
  entries: readonly Entry[],
  columns: readonly Column[],
  rowsOf: (entry: Entry) => Cell[][],
): Block[] {
  const shown = entries.map((entry) => ({ entry, rows: rowsOf(entry) })).filter(({ rows }) => rows.length > 0);
  const valuesOf = (of: (entry: ScenarioEntry) => string): string[] => distinct(shown.map(({ entry }) => of(entry)));
  const shared = TRAITS.map(({ of }) => valuesOf(of)).filter((values) => values.length === 1);
  const varying = TRAITS.filter(({ of }) => valuesOf(of).length > 1);
  if (valuesOf(traitsOf).length < shown.length) varying.unshift(TEST);
  return table(
    [title, ...shared.flat()].join(" · "),
    [...left(...varying.map((trait) => trait.title)), ...columns],
    shown.flatMap(({ entry, rows }) =>
      rows.map((row, index) => [...varying.map(({ of }) => (index === 0 ? of(entry) : "")), ...row]),
    ),
  );
}

/** The simulators differ only in prices and cache rules, so one of them is enough to show a test's long tables. */
export function repeatsSimulation(entry: ScenarioEntry, peers: readonly ScenarioEntry[]): boolean {
  const first = peers.find(
    ({ evidence, test, compactor }) => evidence === "simulated" && test === entry.test && compactor === entry.compactor,
  );
  return entry.evidence === "simulated" && first?.model !== entry.model;
}

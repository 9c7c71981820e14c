import { distinct } from "../../group.js";
import type { PresentedTable } from "../../presentation/presentation.js";
import type { Entry, ScenarioEntry } from "../../results/schema.js";
import { evidenceLabel } from "../../results/totals.js";
import { type Column, left, oneLine } from "../../text/format.js";
import { type Block, type Cell, list, table } from "../blocks.js";

export function compactorOf({ compactor, summaryModel }: ScenarioEntry): string {
  return summaryModel ? `${compactor} on ${summaryModel}` : compactor;
}

const TEST = { title: "Test", of: ({ test }: Entry): string => oneLine(test, 48) };
const TRAITS = [
  { title: "Compactor", of: compactorOf },
  { title: "Model", of: ({ model }: Entry): string => model },
  { title: "Evidence", of: evidenceLabel },
];

function traitsOf(entry: ScenarioEntry): string {
  return TRAITS.map(({ of }) => of(entry)).join(" · ");
}

/** "truncate · sim/openai · simulated", and the test's name if that leaves it in doubt among `peers`. */
export function labelOf(entry: ScenarioEntry, peers: readonly ScenarioEntry[] = []): string {
  const twin = peers.some((peer) => peer.test !== entry.test && traitsOf(peer) === traitsOf(entry));
  return twin ? `${traitsOf(entry)} · ${TEST.of(entry)}` : traitsOf(entry);
}

/** The simulators differ only in prices and cache rules, so one of them is enough to show a test's long tables. */
export function repeatsSimulation(entry: ScenarioEntry, peers: readonly ScenarioEntry[]): boolean {
  const first = peers.find(
    ({ evidence, test, compactor }) => evidence === "simulated" && test === entry.test && compactor === entry.compactor,
  );
  return entry.evidence === "simulated" && first?.model !== entry.model;
}

export interface EntryTable {
  entry: ScenarioEntry;
  table: PresentedTable;
}

function cellsOf({ entry, table: { rows } }: EntryTable): Cell[][] {
  return rows.map((row) =>
    row.map((cell) => {
      if (typeof cell === "string") return cell;
      const { text, drill } = cell;
      const scored = entry.presentation.survival?.arms.find(({ arm }) => arm === drill.arm);
      if (!scored) return text;
      const outcomes = drill.outcomes.flatMap((position) => scored.outcomes[position] ?? []);
      return { text, title: `${drill.title} · ${traitsOf(entry)}`, trials: scored.trials, outcomes };
    }),
  );
}

/** A column that is only a title stands to the right if it holds figures. */
function columnsOf({ columns }: PresentedTable, rows: readonly Cell[][]): Column[] {
  const isFigure = (cell: Cell | undefined): boolean => typeof cell !== "string" || /^-?\$?[\d,.]+%?$/.test(cell);
  return columns.map((column, index) =>
    typeof column === "string"
      ? { title: column, align: rows.every((row) => isFigure(row[index])) ? "right" : "left" }
      : column,
  );
}

export function ownTable(own: EntryTable, label: string): Block[] {
  const rows = cellsOf(own);
  return [
    ...table(`${own.table.title} · ${label}`, columnsOf(own.table, rows), rows),
    ...list(own.table.remarks ?? []),
  ];
}

/** Rows of several results. What they share goes into the caption, and what tells them apart into the first columns. */
export function sharedTable(parts: readonly [EntryTable, ...EntryTable[]]): Block[] {
  const valuesOf = (of: (entry: ScenarioEntry) => string): string[] => distinct(parts.map(({ entry }) => of(entry)));
  const shared = TRAITS.map(({ of }) => valuesOf(of)).filter((values) => values.length === 1);
  const varying = TRAITS.filter(({ of }) => valuesOf(of).length > 1);
  if (valuesOf(traitsOf).length < parts.length) varying.unshift(TEST);
  const namesOf = (entry: ScenarioEntry): string[] => varying.map(({ of }) => of(entry));
  const first = parts[0].table;
  return [
    ...table(
      [first.title, ...shared.flat()].join(" · "),
      [...left(...varying.map(({ title }) => title)), ...columnsOf(first, parts.flatMap(cellsOf))],
      parts.flatMap((part) =>
        cellsOf(part).map((row, index) => [...namesOf(part.entry).map((name) => (index === 0 ? name : "")), ...row]),
      ),
    ),
    ...list(
      parts.flatMap(({ entry, table: { remarks = [] } }) =>
        remarks.map((remark) => (varying.length > 0 ? `${namesOf(entry).join(" · ")}: ${remark}` : remark)),
      ),
    ),
  ];
}

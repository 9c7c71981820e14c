import { groupBy } from "../../group.js";
import type { Figure, PresentedTable, ResultChart } from "../../presentation/presentation.js";
import { formatFigure } from "../../presentation/view.js";
import type { ScenarioEntry } from "../../results/schema.js";
import { formatRange } from "../../stats/rate.js";
import { left, right } from "../../text/format.js";
import { type Block, charts, details, note } from "../blocks.js";
import { type EntryTable, labelOf, ownTable, repeatsSimulation, sharedTable } from "./entry-table.js";

function figuresTable(figures: readonly Figure[]): PresentedTable {
  const ranged = figures.some(({ rate }) => rate);
  const rows = figures.map((figure) => [
    figure.label ?? figure.name,
    formatFigure(figure),
    ...(ranged ? [formatRange(figure.rate ?? null)] : []),
  ]);
  return { title: "Figures", columns: [...left("Figure"), ...right("Value", ...(ranged ? ["95% range"] : []))], rows };
}

/** A scenario that has no tables shows its figures. */
function tablesOf(entry: ScenarioEntry): EntryTable[] {
  const { tables, figures } = entry.presentation;
  return (tables.length > 0 ? tables : [figuresTable(figures)])
    .filter(({ rows }) => rows.length > 0)
    .map((table) => ({ entry, table }));
}

function isOwn(chart: ResultChart): boolean {
  return chart.type === "lines" && chart.layout === "own";
}

/** Gives each legend the first time that it is asked for. */
function legendsOnce(): (tables: readonly EntryTable[]) => Block[] {
  const said = new Set<string>();
  return (tables) =>
    tables.flatMap(({ table: { legend } }) => {
      if (legend === undefined || said.has(legend)) return [];
      said.add(legend);
      return [note(legend)];
    });
}

function ownBlocks(
  entry: ScenarioEntry,
  peers: readonly ScenarioEntry[],
  legendsOf: ReturnType<typeof legendsOnce>,
): Block[] {
  const label = labelOf(entry, peers);
  const shown = (layout: PresentedTable["layout"]): EntryTable[] =>
    tablesOf(entry).filter(({ table }) => table.layout === layout);
  const blocksOf = (own: EntryTable): Block[] => [...ownTable(own, label), ...legendsOf([own])];
  const blocks = [
    ...shown("own").flatMap(blocksOf),
    ...charts(entry.presentation.charts.filter(isOwn).map((chart) => ({ label, chart }))),
    ...shown("appendix").map((own) => details(`${own.table.title} · ${label}`, blocksOf(own))),
  ];
  return blocks.length > 0 && repeatsSimulation(entry, peers) ? [details(label, blocks)] : blocks;
}

/** The tables and charts of one scenario's results: what they share, then each one's own. */
export function resultBlocks(entries: readonly ScenarioEntry[]): Block[] {
  const legendsOf = legendsOnce();
  const shared = entries.flatMap(tablesOf).filter(({ table: { layout = "shared" } }) => layout === "shared");
  return [
    ...[...groupBy(shared, ({ table }) => JSON.stringify([table.title, table.columns])).values()].flatMap((parts) => [
      ...sharedTable(parts),
      ...legendsOf(parts),
    ]),
    ...charts(
      entries.flatMap((entry) =>
        entry.presentation.charts
          .filter((chart) => !isOwn(chart))
          .map((chart) => ({ label: labelOf(entry, entries), chart })),
      ),
    ),
    ...entries.flatMap((entry) => ownBlocks(entry, entries, legendsOf)),
  ];
}

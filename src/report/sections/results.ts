import { distinct, groupBy } from "../../group.js";
import type { ScenarioEntry } from "../../results/schema.js";
import type { Figure, PresentedTable, ResultChart } from "../../scenarios/presentation.js";
import { formatFigure } from "../../scenarios/view.js";
import { left, right } from "../../text/format.js";
import { type Block, charts, details, note } from "../blocks.js";
import { type EntryTable, labelOf, ownTable, repeatsSimulation, sharedTable } from "./entry-table.js";

function figuresTable(figures: readonly Figure[]): PresentedTable {
  const rows = figures.map((figure) => [figure.name, formatFigure(figure)]);
  return { title: "Figures", columns: [...left("Figure"), ...right("Value")], rows };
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

function ownBlocks(entry: ScenarioEntry, peers: readonly ScenarioEntry[]): Block[] {
  const label = labelOf(entry, peers);
  const shown = (layout: PresentedTable["layout"]): EntryTable[] =>
    tablesOf(entry).filter(({ table }) => table.layout === layout);
  const blocks = [
    ...shown("own").flatMap((own) => ownTable(own, label)),
    ...charts(entry.presentation.charts.filter(isOwn).map((chart) => ({ label, chart }))),
    ...shown("appendix").map((own) => details(`${own.table.title} · ${label}`, ownTable(own, label))),
  ];
  return blocks.length > 0 && repeatsSimulation(entry, peers) ? [details(label, blocks)] : blocks;
}

/** The tables and charts of one scenario's results: what they share, then each one's own, then how to read them. */
export function resultBlocks(entries: readonly ScenarioEntry[]): Block[] {
  const tables = entries.flatMap(tablesOf);
  const shared = tables.filter(({ table: { layout = "shared" } }) => layout === "shared");
  return [
    ...[...groupBy(shared, ({ table }) => JSON.stringify([table.title, table.columns])).values()].flatMap(sharedTable),
    ...charts(
      entries.flatMap((entry) =>
        entry.presentation.charts
          .filter((chart) => !isOwn(chart))
          .map((chart) => ({ label: labelOf(entry, entries), chart })),
      ),
    ),
    ...entries.flatMap((entry) => ownBlocks(entry, entries)),
    ...distinct(tables.flatMap(({ table }) => table.legend ?? [])).map(note),
  ];
}

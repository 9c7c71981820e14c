import type { ResultChart, ScoredArm } from "../presentation/presentation.js";
import type { Column, Table } from "../text/format.js";

/** A cell whose probes the page opens. */
export interface DrillCell {
  text: string;
  title: string;
  trials: ScoredArm["trials"];
  outcomes: ScoredArm["outcomes"];
}

/** A long path or command. The page opens it to show the whole. */
export interface ShortenedCell {
  text: string;
  whole: string;
}

export type Cell = string | DrillCell | ShortenedCell;

export interface TableBlock {
  type: "table";
  /** Names the evidence, unless a column or the title of the section does. It is empty if that title says all. */
  caption: string;
  columns: readonly Column[];
  rows: readonly (readonly Cell[])[];
}

/** A chart, and the result that it is of. */
export interface LabelledChart {
  label: string;
  chart: ResultChart;
}

/** What a report and an audit are made of, in raw text. The terminal, Markdown and HTML views each render the same blocks. */
export type Block =
  | TableBlock
  | { type: "heading"; level: 1 | 2 | 3; text: string }
  | { type: "text" | "note"; text: string }
  | { type: "list"; items: readonly string[] }
  | { type: "code"; language: "text" | "diff"; text: string }
  /** Only the page draws them. */
  | { type: "charts"; charts: readonly LabelledChart[] }
  /** Folded away, and left out of the terminal, unless `open`. */
  | { type: "details"; summary: string; open: boolean; blocks: readonly Block[] };

export interface Section {
  title: string;
  blocks: Block[];
}

export function heading(level: 1 | 2 | 3, text: string): Block {
  return { type: "heading", level, text };
}

export function paragraph(text: string): Block {
  return { type: "text", text };
}

export function note(text: string): Block {
  return { type: "note", text };
}

export function details(summary: string, blocks: readonly Block[], open = false): Block {
  return { type: "details", summary, open, blocks };
}

export function list(items: readonly string[]): Block[] {
  return items.length > 0 ? [{ type: "list", items }] : [];
}

export function charts(labelled: readonly LabelledChart[]): Block[] {
  return labelled.length > 0 ? [{ type: "charts", charts: labelled }] : [];
}

export type TextBlock = Exclude<Block, { type: "charts" }>;

export function withoutCharts(blocks: readonly Block[]): TextBlock[] {
  return blocks.filter((block) => block.type !== "charts");
}

export function table(caption: string, columns: readonly Column[], rows: TableBlock["rows"]): Block[] {
  return rows.length > 0 ? [{ type: "table", caption, columns, rows }] : [];
}

export function plainTable({ columns, rows }: TableBlock): Table {
  return { columns, rows: rows.map((row) => row.map((cell) => (typeof cell === "string" ? cell : cell.text))) };
}

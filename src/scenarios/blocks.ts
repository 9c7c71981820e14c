import type { ProbeOutcome } from "../probes/outcome.js";
import type { Column, Table } from "../text/format.js";
import type { FoldRow } from "./result.js";

/** The probes behind a cell, which the page opens. */
export interface Drill {
  title: string;
  outcomes: readonly ProbeOutcome[];
  foldsOf(trial: number): readonly FoldRow[];
}

export type Cell = string | { text: string; drill: Drill };

export interface TableBlock {
  type: "table";
  /** Names the evidence, unless a column does. */
  caption: string;
  columns: readonly Column[];
  rows: readonly (readonly Cell[])[];
}

/** What a report is made of, in raw text. The terminal, Markdown and HTML views each render the same blocks. */
export type Block =
  | TableBlock
  | { type: "heading"; level: 1 | 2 | 3; text: string }
  | { type: "text" | "note"; text: string }
  | { type: "list"; items: readonly string[] }
  | { type: "code"; language: "text" | "diff"; text: string }
  /** Folded away, and left out of the terminal, unless `open`. */
  | { type: "details"; summary: string; open: boolean; blocks: readonly Block[] };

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

export function table(caption: string, columns: readonly Column[], rows: TableBlock["rows"]): Block[] {
  return rows.length > 0 ? [{ type: "table", caption, columns, rows }] : [];
}

export function left(...titles: string[]): Column[] {
  return titles.map((title) => ({ title }));
}

export function right(...titles: string[]): Column[] {
  return titles.map((title) => ({ title, align: "right" }));
}

export function plainTable({ columns, rows }: TableBlock): Table {
  return { columns, rows: rows.map((row) => row.map((cell) => (typeof cell === "string" ? cell : cell.text))) };
}

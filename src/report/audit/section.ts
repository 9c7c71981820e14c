import { resolve, sep } from "node:path";
import type { Setting } from "../../audit/agents/agent.js";
import { agentOf } from "../../audit/agents/agents.js";
import type { AuditedFile } from "../../audit/report.js";
import type { Column, Table } from "../../text/format.js";

/** A part of the audit as raw text, which the terminal and the page each escape. */
export interface Section {
  title: string;
  /** What it found, before any table. */
  lead?: string[];
  table?: Table | undefined;
  notes: string[];
  /** The settings that `lead` advises, and those that `notes` offer. */
  advised?: readonly Setting[];
  offered?: readonly Setting[];
}

export function whereToPut({ agent, version, file }: Setting): string {
  // TOML would take a line at the end for part of the last table.
  const verb = /\.[jt]s$/.test(file)
    ? "Save this as"
    : file.endsWith(".toml")
      ? "Put this at the top of"
      : "Add this to";
  return `${verb} ${file} (confirmed on ${agentOf(agent).title} ${version}):`;
}

/** The first `text` columns hold words, and the rest figures. */
export function columns(text: number, ...titles: string[]): Column[] {
  return titles.map((title, index) => ({ title, align: index < text ? "left" : "right" }));
}

/** The first rows of a list that is sorted by cost, and a note on the rest. */
export function costliest<Row>(rows: readonly Row[], most: number): { shown: Row[]; notes: string[] } {
  const notes = rows.length > most ? [`The costliest ${most} of ${rows.length}. --json lists them all.`] : [];
  return { shown: rows.slice(0, most), notes };
}

/** The shortest end of a file's path that no other file has. */
function labelOf(files: readonly AuditedFile[], file: AuditedFile): string {
  const names = resolve(file.path).split(sep);
  let others = files.filter((other) => other.path !== file.path).map(({ path }) => resolve(path));
  for (let length = 1; length < names.length; length++) {
    const label = names.slice(-length).join(sep);
    others = others.filter((path) => path.endsWith(sep + label));
    if (others.length === 0) return label;
  }
  return file.path;
}

/** How the compactions of these files are known, for a title. */
export function evidenceOf(files: readonly AuditedFile[]): string {
  const kinds = new Set(files.flatMap(({ folds }) => folds.map(({ inferred }) => (inferred ? "inferred" : "logged"))));
  return [...kinds].sort().reverse().join(" or ") || "logged";
}

export function placeIn(files: readonly AuditedFile[], file: AuditedFile, line: number): string {
  return files.length > 1 ? `${labelOf(files, file)}:${line}` : `line ${line}`;
}

/** The sum of the known figures, or null if none is known. */
export function sumOf<Item>(items: readonly Item[], figure: (item: Item) => number | null): number | null {
  const known = items.flatMap((item) => figure(item) ?? []);
  return known.length === 0 && items.length > 0 ? null : known.reduce((sum, value) => sum + value, 0);
}

import { resolve, sep } from "node:path";
import type { Setting } from "../../audit/agents/agent.js";
import { agentOf } from "../../audit/agents/agents.js";
import type { AuditedFile } from "../../audit/report.js";
import { sum } from "../../stats/sum.js";
import type { Column } from "../../text/format.js";
import { type Block, type Cell, note, paragraph } from "../blocks.js";

const MOST_TARGET_CHARS = 48;

function whereToPut({ agent, version, file }: Setting): string {
  // TOML would take a line at the end for part of the last table.
  const verb = /\.[jt]s$/.test(file)
    ? "Save this as"
    : file.endsWith(".toml")
      ? "Put this at the top of"
      : "Add this to";
  return `${verb} ${file} (confirmed on ${agentOf(agent).title} ${version}):`;
}

export function settingBlocks(settings: readonly Setting[]): Block[] {
  return settings.flatMap((setting) => [
    paragraph(whereToPut(setting)),
    { type: "code", language: "text", text: setting.text },
  ]);
}

/** A command is known by its start, and a path by its end. */
export function shortened(whole: string): Cell {
  const characters = [...whole];
  if (characters.length <= MOST_TARGET_CHARS) return whole;
  const text = /\s/.test(whole)
    ? `${characters.slice(0, MOST_TARGET_CHARS - 1).join("")}…`
    : `…${characters.slice(1 - MOST_TARGET_CHARS).join("")}`;
  return { text, whole };
}

/** The first `text` columns hold words, and the rest figures. */
export function columns(text: number, ...titles: string[]): Column[] {
  return titles.map((title, index) => ({ title, align: index < text ? "left" : "right" }));
}

/** The first rows of a list that is sorted by cost, and a note on the rest. */
export function costliest<Row>(rows: readonly Row[], most: number): { shown: Row[]; notes: Block[] } {
  const notes =
    rows.length > most ? [note(`These are the costliest ${most} of ${rows.length}. --json lists them all.`)] : [];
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
  return known.length === 0 && items.length > 0 ? null : sum(known);
}

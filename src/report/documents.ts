import { join } from "node:path";
import { slug } from "../files.js";
import { distinct, groupBy } from "../group.js";
import type { Presentation } from "../presentation/presentation.js";
import { type Entry, hasResult, type ScenarioEntry } from "../results/schema.js";
import { verdictLabel } from "../results/totals.js";
import { type Block, heading, list, note, paragraph } from "./blocks.js";
import { renderBlocks } from "./markdown.js";
import { labelOf, ownTable } from "./sections/entry-table.js";

/** Names come from users, so none may leave the folder, and two may not meet on a disk that ignores case. */
function claim(taken: Set<string>, parent: string, names: readonly string[]): string {
  const wanted = join(parent, ...names.map((name) => slug(name) || "unnamed"));
  let path = wanted;
  for (let copy = 2; taken.has(path); copy++) path = `${wanted}-${copy}`;
  taken.add(path);
  return path;
}

function summaryBlocks(summary: string | undefined): Block[] {
  if (summary === undefined) return [];
  const text: Block = { type: "code", language: "text", text: summary };
  return [heading(2, "Summary"), summary.trim() ? text : note("It wrote no summary.")];
}

function blocksOf(entry: ScenarioEntry, { title, tables, summary }: Presentation["documents"][number]): Block[] {
  const filled = tables.filter(({ rows }) => rows.length > 0);
  return [
    heading(1, title),
    paragraph(`The test's verdict is ${verdictLabel(entry)}: ${entry.reason}`),
    ...filled.flatMap((table) => ownTable({ entry, table }, labelOf(entry))),
    ...distinct(filled.flatMap(({ legend }) => legend ?? [])).map(note),
    ...list(entry.notes),
    ...summaryBlocks(summary),
  ];
}

/** The Markdown files that results ask for, by path within the report's folder. */
export function documentsOf(entries: readonly Entry[]): Map<string, string> {
  const files = new Map<string, string>();
  const taken = new Set(["report"]);
  for (const entry of entries.filter(hasResult)) {
    for (const documents of groupBy(entry.presentation.documents, ({ folder }) => folder.join("/")).values()) {
      const folder = claim(taken, "", documents[0].folder);
      for (const document of documents)
        files.set(`${claim(taken, folder, [document.name])}.md`, renderBlocks(blocksOf(entry, document)));
    }
  }
  return files;
}

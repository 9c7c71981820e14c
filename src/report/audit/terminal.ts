import type { AuditReport } from "../../audit/report.js";
import { groupBy } from "../../group.js";
import { oneLine, plural, safeText, terminalTable } from "../../text/format.js";
import { type Block, plainTable } from "../blocks.js";
import { headline } from "./headline.js";
import { answersOf, briefDetailsOf, compactionTablesOf, detailsOf } from "./sections.js";

const MOST_ROWS = { brief: 5, details: 15 };
const MOST_ALIKE = { warnings: 2, skipped: 10 };

/** The first few problems of each kind, so that no kind drowns another. Those of a kind differ only in figures. */
function firstOfEachKind(problems: readonly { path: string; text: string }[], most: number): string[] {
  return [...groupBy(problems, ({ text }) => text.replace(/\b\d+\b/g, "")).values()].flatMap((alike) => {
    const lines = alike.map(({ path, text }) => oneLine(`${path}: ${text}`));
    return lines.length > most + 1 ? [...lines.slice(0, most), `  and ${lines.length - most} more like it`] : lines;
  });
}

/** What could not be read or priced, each on one line that names its file. */
export function problemsOf({ files, skipped }: AuditReport, brief = false): string[] {
  const warnings = files.flatMap(({ path, warnings }) => warnings.map((text) => ({ path, text })));
  const reasons = skipped.map(({ path, reason }) => ({ path, text: reason }));
  return [
    ...firstOfEachKind(warnings, brief ? MOST_ALIKE.warnings : warnings.length),
    ...(skipped.length > 0 ? [`${plural(skipped.length, "file")} skipped:`] : []),
    ...firstOfEachKind(reasons, brief ? MOST_ALIKE.skipped : reasons.length),
  ];
}

/** Unlike a run's report, an audit wraps no line and marks no code, so that a place or a setting can be copied. */
function linesOf(block: Block): string[] {
  switch (block.type) {
    case "heading":
    case "text":
    case "note":
      return [oneLine(block.text)];
    case "list":
      return block.items.map((item) => oneLine(item));
    case "table":
      return [terminalTable(plainTable(block))];
    case "code":
      return [safeText(block.text).replace(/^/gm, "  ")];
    case "charts":
    case "details":
      return [];
  }
}

export function auditText(report: AuditReport, brief = false): string {
  const most = brief ? MOST_ROWS.brief : MOST_ROWS.details;
  const sections = [
    ...Object.values(answersOf(report, most)),
    ...(brief ? briefDetailsOf(report, most) : [...compactionTablesOf(report, most), ...detailsOf(report, most)]),
  ];
  return [
    headline(report).map((text) => oneLine(text)),
    ...sections.flatMap((section) => (section ? [[section.title, ...section.blocks.flatMap(linesOf)]] : [])),
    ...(brief ? [["--details shows every table and warning, and --html writes a page with charts."]] : []),
  ]
    .map((lines) => lines.join("\n"))
    .join("\n\n");
}

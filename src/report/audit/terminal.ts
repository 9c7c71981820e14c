import type { AuditReport } from "../../audit/report.js";
import { groupBy } from "../../group.js";
import { oneLine, plural, terminalTable } from "../../text/format.js";
import { headline } from "./headline.js";
import { sectionsOf } from "./sections.js";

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

export function auditText(report: AuditReport, brief = false): string {
  const lines = (texts: readonly string[]): string[] => texts.map((text) => oneLine(text));
  const sections = sectionsOf(report, brief ? MOST_ROWS.brief : MOST_ROWS.details, brief).map(
    ({ title, table, notes }) => [title, ...(table ? [terminalTable(table)] : []), ...lines(notes)],
  );
  const footer = brief ? [["--details shows the bill by model and file, each miss and fold, and every warning."]] : [];
  return [lines(headline(report.files)), ...sections, ...footer].map((section) => section.join("\n")).join("\n\n");
}

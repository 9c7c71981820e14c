import type { AuditReport } from "../../audit/report.js";
import { oneLine, plural, terminalTable } from "../../text/format.js";
import { headline } from "./bill.js";
import { sectionsOf } from "./sections.js";

const MOST_ROWS = 15;

/** What could not be read, each on one line that names its file. */
export function problemsOf({ files, skipped }: AuditReport): string[] {
  return [
    ...files.flatMap(({ path, warnings }) => warnings.map((warning) => `${path}: ${warning}`)),
    ...(skipped.length > 0 ? [`${plural(skipped.length, "file")} skipped:`] : []),
    ...skipped.map(({ path, reason }) => `${path}: ${reason}`),
  ].map((problem) => oneLine(problem));
}

export function auditText(report: AuditReport): string {
  const lines = (texts: readonly string[]): string[] => texts.map((text) => oneLine(text));
  const sections = sectionsOf(report, MOST_ROWS).map(({ title, table, notes }) => [
    title,
    ...(table ? [terminalTable(table)] : []),
    ...lines(notes),
  ]);
  return [lines(headline(report.files)), ...sections].map((section) => section.join("\n")).join("\n\n");
}

import type { Setting } from "../../audit/agents/agent.js";
import type { AuditReport } from "../../audit/report.js";
import { groupBy } from "../../group.js";
import { oneLine, plural, safeText, terminalTable } from "../../text/format.js";
import { headline } from "./headline.js";
import { type Section, whereToPut } from "./section.js";
import { answersOf, briefDetailsOf, detailsOf } from "./sections.js";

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

function settingLines(settings: readonly Setting[] = []): string[] {
  return settings.flatMap((setting) => [oneLine(whereToPut(setting)), safeText(setting.text).replace(/^/gm, "  ")]);
}

function sectionLines({ title, lead = [], advised, table, notes, offered }: Section): string[] {
  const lines = (texts: readonly string[]): string[] => texts.map((text) => oneLine(text));
  return [
    title,
    ...lines(lead),
    ...settingLines(advised),
    ...(table ? [terminalTable(table)] : []),
    ...lines(notes),
    ...settingLines(offered),
  ];
}

export function auditText(report: AuditReport, brief = false): string {
  const most = brief ? MOST_ROWS.brief : MOST_ROWS.details;
  const sections = [
    ...Object.values(answersOf(report, most)),
    ...(brief ? briefDetailsOf(report, most) : detailsOf(report, most)),
  ];
  return [
    headline(report).map((text) => oneLine(text)),
    ...sections.flatMap((section) => (section ? [sectionLines(section)] : [])),
    ...(brief ? [["--details shows every table and warning, and --html writes a page with charts."]] : []),
  ]
    .map((lines) => lines.join("\n"))
    .join("\n\n");
}

import type { AuditReport } from "../../audit/report.js";
import type { Section } from "../blocks.js";
import { adviceSection } from "./advice.js";
import { billSection, filesSection, unknownEntriesSection } from "./bill.js";
import { compactionsIn, compactionsSection, costSection } from "./compactions.js";
import { causesSection, foldsSection, missesSection } from "./findings.js";
import { rereadsSection, sharesSection, valuesSection } from "./losses.js";
import { placesSection } from "./places.js";
import { policiesSection } from "./what-if.js";

/** The sections that answer what the flags asked. Here and below, a table of findings has at most `most` rows. */
export function answersOf(
  report: AuditReport,
  most: number,
): Record<"cost" | "change" | "places", Section | undefined> {
  return { cost: costSection(report), change: adviceSection(report, most), places: placesSection(report, most) };
}

/** The one table that the terminal adds by default, where there is room for it. */
export function briefDetailsOf(report: AuditReport, most: number): (Section | undefined)[] {
  if (report.tradeOffs) return [];
  if (report.losses) return [compactionsSection(report, most)];
  return [causesSection(report.files), unknownEntriesSection(report.files)];
}

/** The tables about compactions. The page leaves them out, since it shows each compaction's rows together. */
export function compactionTablesOf(report: AuditReport, most: number): (Section | undefined)[] {
  const compactions = compactionsIn(report.files);
  return [
    compactionsSection(report, most),
    rereadsSection(report.files, compactions, most),
    valuesSection(report.files, compactions, most),
  ];
}

export function detailsOf(report: AuditReport, most: number): Section[] {
  const { files, losses } = report;
  return [
    policiesSection(report),
    billSection(files),
    filesSection(files, most),
    causesSection(files),
    missesSection(files, most),
    foldsSection(files, most),
    losses && sharesSection(losses),
    unknownEntriesSection(files),
  ].filter((section) => section !== undefined);
}

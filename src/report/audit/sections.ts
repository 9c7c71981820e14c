import type { AuditReport } from "../../audit/report.js";
import { billSection, filesSection, unknownEntriesSection } from "./bill.js";
import { causesSection, foldsSection, missesSection } from "./findings.js";
import { lossSections } from "./losses.js";
import type { Section } from "./section.js";
import { whatIfSection } from "./what-if.js";

/** A table of findings has at most `most` rows. */
export function sectionsOf(report: AuditReport, most: number): Section[] {
  const { files } = report;
  return [
    ...lossSections(report, most),
    billSection(files),
    filesSection(files, most),
    causesSection(files),
    missesSection(files, most),
    foldsSection(files, most),
    whatIfSection(files),
    unknownEntriesSection(files),
  ].filter((section) => section !== undefined);
}

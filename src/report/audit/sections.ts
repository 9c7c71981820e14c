import type { AuditReport } from "../../audit/report.js";
import { billSection, filesSection, unknownEntriesSection } from "./bill.js";
import { causesSection, foldsSection, missesSection } from "./findings.js";
import { lossSections } from "./losses.js";
import type { Section } from "./section.js";
import { whatIfSection } from "./what-if.js";

/** A table of findings has at most `most` rows. `brief` leaves out the long tables that no flag asked for. */
export function sectionsOf(report: AuditReport, most: number, brief = false): Section[] {
  const { files } = report;
  return [
    ...lossSections(report, most),
    ...(brief ? [] : [billSection(files), filesSection(files, most)]),
    causesSection(files),
    ...(brief ? [] : [missesSection(files, most), foldsSection(files, most)]),
    whatIfSection(files),
    unknownEntriesSection(files),
  ].filter((section) => section !== undefined);
}

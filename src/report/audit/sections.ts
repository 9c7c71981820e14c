import type { AuditedFile } from "../../audit/report.js";
import { billSection, filesSection, unknownEntriesSection } from "./bill.js";
import { causesSection, foldsSection, missesSection } from "./findings.js";
import type { Section } from "./section.js";
import { whatIfSection } from "./what-if.js";

/** One transcript lists every finding, and several only the costliest. */
export function sectionsOf(files: readonly AuditedFile[]): Section[] {
  const all = files.length === 1;
  return [
    billSection(files),
    filesSection(files),
    causesSection(files),
    missesSection(files, all),
    foldsSection(files, all),
    whatIfSection(files),
    unknownEntriesSection(files),
  ].filter((section) => section !== undefined);
}

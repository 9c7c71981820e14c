import { appendFileSync, mkdirSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { InputError, messageOf } from "../errors.js";
import { inStableOrder } from "../results/order.js";
import { withoutLogText } from "../results/private.js";
import { reportJson } from "../results/read.js";
import type { Report } from "../results/schema.js";
import { documentsOf } from "./documents.js";
import { renderHtml } from "./html/report.js";
import { type Layout, layoutOf } from "./layout.js";
import { renderBlocks, reportBlocks } from "./markdown.js";

/** GitHub drops a step's whole summary when it is larger. */
const STEP_SUMMARY_BYTES = 1024 * 1024;

export interface WriteOptions {
  dir: string;
  /** The file that `GITHUB_STEP_SUMMARY` names. */
  stepSummaryPath?: string | undefined;
  /** The step summary may hold text from a user's logs. */
  quoteLogs?: boolean;
}

async function save(path: string, text: string): Promise<void> {
  try {
    mkdirSync(dirname(path), { recursive: true });
    await writeFileAtomic(path, text, { fsync: false });
  } catch (error) {
    throw new InputError(`Cannot write ${path}: ${messageOf(error)}. Set REPORT_DIR to a folder that can be written.`);
  }
}

/** Writes every view of `report`. The same results give the same bytes. */
export async function writeReport(
  unordered: Report,
  { dir, stepSummaryPath, quoteLogs }: WriteOptions,
): Promise<Layout> {
  const report = inStableOrder(unordered);
  // First, so that paid results are safe whatever happens to a view.
  await save(join(dir, "report.json"), reportJson(report));
  const layout = layoutOf(report);
  await save(join(dir, "report.md"), renderBlocks(reportBlocks(layout)));
  await save(join(dir, "report.html"), renderHtml(layout));
  for (const [path, text] of documentsOf(report.results)) await save(join(dir, path), text);
  if (!stepSummaryPath) return layout;
  const blocks = reportBlocks(
    quoteLogs ? layout : layoutOf({ ...report, results: report.results.map(withoutLogText) }),
  );
  try {
    const used = statSync(stepSummaryPath, { throwIfNoEntry: false })?.size ?? 0;
    appendFileSync(stepSummaryPath, `\n${renderBlocks(blocks, STEP_SUMMARY_BYTES - used - 1)}`);
  } catch (error) {
    throw new InputError(`Cannot append to GITHUB_STEP_SUMMARY: ${messageOf(error)}. The report is in ${dir}.`);
  }
  return layout;
}

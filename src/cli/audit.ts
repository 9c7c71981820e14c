import { realpath } from "node:fs/promises";
import { getHeapStatistics, setFlagsFromString } from "node:v8";
import type { Command } from "commander";
import { type AuditOptions, type AuditReport, auditPaths } from "../audit/report.js";
import { InputError, messageOf } from "../errors.js";
import { writeWhole } from "../files.js";
import { auditText, problemsOf } from "../report/audit/terminal.js";
import { withoutSecrets } from "../secrets/mask.js";
import { formatTokens, oneLine } from "../text/format.js";

interface Flags {
  details?: boolean;
  json?: boolean;
  html?: string;
  whatIf?: boolean;
  losses?: boolean;
}

const TIMELINES = 12;
const PROGRESS_INTERVAL_MS = 1000;
const LARGE_HEAP_BYTES = 64e6;
const CLEAR_LINE = "\r\x1b[K";

/** V8 lets a heap grow to several times what is in use before it collects, which is only right while it is small. */
function collectSoonerIfLarge(): void {
  if (getHeapStatistics().used_heap_size > LARGE_HEAP_BYTES) setFlagsFromString("--heap-growing-percent=20");
}

/** Quiet for a short run. A terminal gets one line that is redrawn, and a log a line each second. */
function progressOnStderr(): AuditOptions["onProgress"] {
  let shownAt = performance.now();
  return ({ bytes, totalBytes, files, totalFiles }) => {
    if (performance.now() - shownAt < PROGRESS_INTERVAL_MS) return;
    shownAt = performance.now();
    collectSoonerIfLarge();
    const line = `Read ${formatTokens(bytes / 1e6)} of ${formatTokens(totalBytes / 1e6)} MB, file ${files + 1} of ${totalFiles}`;
    process.stderr.write(process.stderr.isTTY ? CLEAR_LINE + line : `${line}\n`);
  };
}

async function writePage(path: string, page: string, { files, skipped }: AuditReport): Promise<void> {
  const real = (file: string): Promise<string | undefined> => realpath(file).catch(() => undefined);
  const target = await real(path);
  if (target && (await Promise.all([...files, ...skipped].map((file) => real(file.path)))).includes(target)) {
    throw new InputError(`--html ${oneLine(path)} is one of the inputs. Choose another name.`);
  }
  try {
    await writeWhole(path, page);
  } catch (error) {
    throw new InputError(`--html ${oneLine(path)} cannot be written: ${oneLine(messageOf(error))}`);
  }
  console.error(`Wrote ${oneLine(path)}`);
}

async function audit(paths: string[], { details, json, html, whatIf, losses }: Flags): Promise<void> {
  // `--html a.jsonl b.jsonl` would otherwise write over a transcript.
  if (html !== undefined && !/\.html?$/i.test(html)) {
    throw new InputError(`--html takes a file name that ends in .html, not "${oneLine(html)}".`);
  }
  const options = { whatIf, losses, timelines: html ? TIMELINES : 0, onProgress: progressOnStderr() };
  const { report, timelines } = withoutSecrets(await auditPaths(paths, options));
  if (process.stderr.isTTY) process.stderr.write(CLEAR_LINE);
  const found = report.files.length > 0;
  if (json) console.log(JSON.stringify(report, null, 2));
  else if (found) console.log(auditText(report, !details));
  for (const problem of problemsOf(report, !details && !json)) console.error(problem);
  if (!found)
    throw new InputError(
      "No transcript could be read. Folders are searched for .jsonl, .ndjson, .json and .traj files, also as .gz or .zst.",
    );
  if (html) {
    const { auditPage } = await import("../report/audit/page.js");
    await writePage(html, auditPage(report, timelines), report);
  }
  const unread = report.skipped.filter((file) => file.named).length;
  if (unread > 0) throw new InputError(`${unread} of the ${paths.length} paths could not be read.`);
}

export function register(program: Command): void {
  program
    .command("audit")
    .description("show where the money of an agent's transcripts went, offline")
    .argument("<path...>", "transcript files, folders of them, or a sample's name such as queue-migration")
    .option("--details", "show every table and warning")
    .option("--losses", "also show what each compaction lost, and what the agent read again")
    .option("--what-if", "also price the same turns under other policies")
    .option("--json", "print JSON in place of tables")
    .addOption(program.createOption("--html [file]", "also write a page with a timeline").preset("reports/audit.html"))
    .action(audit);
}

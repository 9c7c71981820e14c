import { realpath } from "node:fs/promises";
import { getHeapStatistics, setFlagsFromString } from "node:v8";
import { type Command, InvalidArgumentError } from "commander";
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
  trigger?: number;
  tail?: number;
  summaryTokens?: number;
  maxAddedCompactions?: number;
}

const TIMELINES = 12;
const PROGRESS_INTERVAL_MS = 1000;
const LARGE_HEAP_BYTES = 64e6;
const CLEAR_LINE = "\r\x1b[K";

/** V8 lets a heap grow to several times what is in use before it collects, which is only right while it is small. */
function collectSoonerIfLarge(): void {
  if (getHeapStatistics().used_heap_size > LARGE_HEAP_BYTES) setFlagsFromString("--heap-growing-percent=20");
}

/** Quiet for a short run. A terminal gets one line that is redrawn, and anything else gets none. */
function progressOnStderr(): AuditOptions["onProgress"] {
  let shownAt = performance.now();
  return ({ bytes, totalBytes, files, totalFiles }) => {
    if (performance.now() - shownAt < PROGRESS_INTERVAL_MS) return;
    shownAt = performance.now();
    collectSoonerIfLarge();
    const line = `Read ${formatTokens(bytes / 1e6)} of ${formatTokens(totalBytes / 1e6)} MB, file ${files + 1} of ${totalFiles}`;
    if (process.stderr.isTTY) process.stderr.write(CLEAR_LINE + line);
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

/** A whole number, also as `100,000`, `100_000` or `100k`. */
function countFrom(least: number): (text: string) => number {
  return (text) => {
    const [, digits, thousands] = /^(\d{1,9}(?:[,_]\d{3}){0,2})(k?)$/i.exec(text) ?? [];
    const count = Number(digits?.replace(/[,_]/g, "")) * (thousands ? 1000 : 1);
    if (count >= least) return count;
    throw new InvalidArgumentError(`Give a whole number of ${formatTokens(least)} or more, such as 2000 or 100k.`);
  };
}

/** Any of the what-if's own flags asks for a what-if. */
function whatIfOptions({ whatIf, trigger, tail, summaryTokens, maxAddedCompactions }: Flags): AuditOptions["whatIf"] {
  if (trigger !== undefined && (tail ?? 0) + (summaryTokens ?? 0) >= trigger) {
    throw new InputError(
      "--tail and --summary-tokens must add up to less than --trigger, or a compaction frees nothing.",
    );
  }
  const options = { triggerTokens: trigger, tailTokens: tail, summaryTokens, maxAddedCompactions };
  return (whatIf || Object.values(options).some((value) => value !== undefined)) && options;
}

async function audit(paths: string[], flags: Flags): Promise<void> {
  const { details, json, html, losses } = flags;
  // `--html a.jsonl b.jsonl` would otherwise write over a transcript.
  if (html !== undefined && !/\.html?$/i.test(html)) {
    throw new InputError(`--html takes a file name that ends in .html, not "${oneLine(html)}".`);
  }
  const options = {
    whatIf: whatIfOptions(flags),
    losses,
    timelines: html ? TIMELINES : 0,
    onProgress: progressOnStderr(),
  };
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
    .option("--losses", "also show what each compaction cost, and where the agent may have forgotten something")
    .option("--what-if", "also find when to compact and how long to keep the cache, and print the setting")
    .option(
      "--max-added-compactions <count>",
      "the most compactions that the advice may add (default: as many as there are)",
      countFrom(0),
    )
    .option("--trigger <tokens>", "also price compacting at this size, and print its setting", countFrom(1000))
    .option("--tail <tokens>", "price keeping this much of the newest messages at a compaction", countFrom(0))
    .option("--summary-tokens <tokens>", "price a summary of this size", countFrom(1))
    .option("--json", "print JSON in place of tables")
    .addOption(program.createOption("--html [file]", "also write a page with a timeline").preset("reports/audit.html"))
    .action(audit);
}

import { distinct } from "../group.js";
import type { Usage } from "../models/usage.js";
import { sum } from "../stats/sum.js";
import { findLogs, readLogs, type SkippedFile } from "../transcripts/find.js";
import type { SubAgents } from "../transcripts/log.js";
import { AgentsInUse, type Instruction } from "./agents/settings.js";
import { auditLog, BILL_IS_HIGHER, type FileAudit } from "./audit.js";
import { knownUsd } from "./bill.js";
import { BilledOnce } from "./billed-once.js";
import { billedTurns } from "./billed-turns.js";
import { type FileLosses, lossesOf } from "./losses/losses.js";
import { type PooledLosses, poolLosses } from "./losses/pool.js";
import type { Advice } from "./what-if/advice.js";
import { type Prepared, prepare, type WhatIf } from "./what-if/costs.js";
import { type SearchOptions, search, type TradeOffs } from "./what-if/search.js";

export const NO_WHAT_IF = "no what-if, because";

export interface AuditedFile extends FileAudit {
  /** If asked for. Null where the log does not allow one, with the reason among the warnings. */
  whatIf?: WhatIf | null;
  /** Likewise. */
  losses?: FileLosses | null;
}

/** What `foldcheck audit --json` prints. */
export interface AuditReport {
  version: 1;
  files: AuditedFile[];
  skipped: SkippedFile[];
  /** `instruction` is null where no place to look was found. */
  losses?: PooledLosses & { instruction: Instruction | null };
  /** Null if no log allows a what-if. */
  tradeOffs?: TradeOffs | null;
  /** Null means "change nothing". */
  advice?: Advice | null;
}

/** The usage of each billed turn of a file. */
export interface Timeline {
  file: AuditedFile;
  /** `compactedAt` is the line of the compaction that came just before the turn. */
  turns: { turn: number; usage: Usage; compactedAt: number | undefined }[];
}

export interface AuditOptions {
  whatIf?: boolean | SearchOptions | undefined;
  losses?: boolean;
  /** How many of the costliest files get a timeline. */
  timelines?: number;
  onProgress?: (done: { bytes: number; totalBytes: number; files: number; totalFiles: number }) => void;
}

function warnOfMissingSubAgents(subAgents: ReadonlyMap<AuditedFile, SubAgents>): void {
  const logged = new Set([...subAgents.values()].flatMap((ids) => [...ids.logged]));
  for (const [file, { started }] of subAgents) {
    const missing = [...started].filter((id) => !logged.has(id)).length;
    if (missing > 0) {
      file.warnings.push(
        `the files lack the own logs of some sub-agents, ${BILL_IS_HIGHER} (${missing} of ${started.size})`,
      );
    }
  }
}

function pooledWithInstruction(files: readonly AuditedFile[], agents: AgentsInUse): AuditReport["losses"] {
  const pooled = poolLosses(files.flatMap((file) => file.losses ?? []));
  const kinds = pooled.places.filter(({ compactions }) => compactions.hits > 0).map(({ kind }) => kind);
  const withPlaces = files.filter((file) => file.losses?.compactions.some(({ places }) => places.length > 0));
  return { ...pooled, instruction: agents.instructionFor(kinds, distinct(withPlaces.map(({ format }) => format))) };
}

/** Also gives each replayed file its own what-if. */
function advise(
  files: readonly AuditedFile[],
  replayed: ReadonlyMap<AuditedFile, Prepared>,
  findings: { losses: readonly FileLosses[]; agents: AgentsInUse },
  options: SearchOptions,
): Pick<AuditReport, "tradeOffs" | "advice"> {
  if (replayed.size === 0) return { tradeOffs: null, advice: null };
  const compactions = sum([...replayed.keys()].map((file) => file.compactions));
  const bills = {
    billUsd: knownUsd(files) ?? 0,
    billsUsd: Array.from(replayed.keys(), (file) => knownUsd([file]) ?? 0),
  };
  const { perLog, tradeOffs, advice } = search([...replayed.values()], { ...findings, ...bills, compactions }, options);
  for (const [index, file] of [...replayed.keys()].entries()) file.whatIf = perLog[index];
  return { tradeOffs, advice };
}

/** Audits files and folders, one file at a time. A file that cannot be read is listed and the rest go on. */
export async function auditPaths(
  paths: readonly string[],
  { whatIf = false, losses = false, timelines: mostTimelines = 0, onProgress }: AuditOptions = {},
): Promise<{ report: AuditReport; timelines: Timeline[] }> {
  const { found, skipped } = await findLogs(paths);
  const files: AuditedFile[] = [];
  const timelines: Timeline[] = [];
  const billedOnce = new BilledOnce();
  const subAgents = new Map<AuditedFile, SubAgents>();
  const measured: FileLosses[] = [];
  const seenCompactions = new Set<string>();
  const replayed = new Map<AuditedFile, Prepared>();
  const agents = new AgentsInUse();
  const done = {
    bytes: 0,
    totalBytes: found.reduce((sum, file) => sum + file.bytes, 0),
    files: 0,
    totalFiles: found.length,
  };
  const onBytes = (bytes: number): void => {
    done.bytes += bytes;
    onProgress?.(done);
  };
  for await (const { path, log } of readLogs(
    { found, skipped },
    { onBytes, keepText: (losses || whatIf !== false) && "if-it-fits", exactContext: true },
  )) {
    if (found.length > 1) billedOnce.mark(log);
    const file: AuditedFile = auditLog(path, log);
    files.push(file);
    if (log.subAgents) subAgents.set(file, log.subAgents);
    if (losses || whatIf) {
      const result = lossesOf(log, file.folds, seenCompactions);
      agents.add(log);
      if (losses) file.losses = typeof result === "string" ? null : result;
      if (typeof result === "string") file.warnings.push(`no losses are measured, because ${result}`);
      else measured.push(result);
    }
    if (whatIf) {
      const result = prepare(log);
      file.whatIf = null;
      if (typeof result === "string") file.warnings.push(`${NO_WHAT_IF} ${result}`);
      else replayed.set(file, result);
    }
    if (mostTimelines > 0 && file.usage) {
      const turns = Array.from(billedTurns(log.entries), ({ turn, request, folds }) => ({
        turn,
        usage: request.usage,
        compactedAt: folds.findLast(({ kind }) => kind === "compaction")?.line,
      }));
      timelines.push({ file, turns });
      timelines.sort((a, b) => (b.file.costUsd ?? 0) - (a.file.costUsd ?? 0)).splice(mostTimelines);
    }
    if ((log.conversation ?? 1) === 1) done.files++;
  }
  warnOfMissingSubAgents(subAgents);
  const report: AuditReport = { version: 1, files, skipped };
  if (losses) report.losses = pooledWithInstruction(files, agents);
  if (whatIf)
    Object.assign(report, advise(files, replayed, { losses: measured, agents }, whatIf === true ? {} : whatIf));
  return { report, timelines };
}

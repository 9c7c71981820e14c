import type { Usage } from "../models/usage.js";
import { findLogs, readLogs, type SkippedFile } from "../transcripts/find.js";
import { auditLog, type FileAudit } from "./audit.js";
import { billedTurns } from "./billed-turns.js";
import { type WhatIf, whatIfLog } from "./what-if/what-if.js";

export interface AuditedFile extends FileAudit {
  /** If asked for. Null where the log does not allow one, with the reason among the warnings. */
  whatIf?: WhatIf | null;
}

/** What `foldcheck audit --json` prints. */
export interface AuditReport {
  version: 1;
  files: AuditedFile[];
  skipped: SkippedFile[];
}

/** The usage of each billed turn of a file. */
export interface Timeline {
  file: AuditedFile;
  turns: { turn: number; usage: Usage }[];
}

export interface AuditOptions {
  whatIf?: boolean;
  /** How many of the costliest files get a timeline. */
  timelines?: number;
  onProgress?: (done: { bytes: number; totalBytes: number; files: number; totalFiles: number }) => void;
}

/** Audits files and folders, one file at a time. A file that cannot be read is listed and the rest go on. */
export async function auditPaths(
  paths: readonly string[],
  { whatIf = false, timelines: mostTimelines = 0, onProgress }: AuditOptions = {},
): Promise<{ report: AuditReport; timelines: Timeline[] }> {
  const { found, skipped } = await findLogs(paths);
  const files: AuditedFile[] = [];
  const timelines: Timeline[] = [];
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
  for await (const { path, log } of readLogs({ found, skipped }, { onBytes })) {
    const file: AuditedFile = auditLog(path, log);
    files.push(file);
    if (whatIf) {
      const result = whatIfLog(log);
      file.whatIf = typeof result === "string" ? null : result;
      if (typeof result === "string") file.warnings.push(`no what-if, because ${result}`);
    }
    if (mostTimelines > 0 && file.usage) {
      const turns = Array.from(billedTurns(log.entries), ({ turn, request }) => ({ turn, usage: request.usage }));
      timelines.push({ file, turns });
      timelines.sort((a, b) => (b.file.costUsd ?? 0) - (a.file.costUsd ?? 0)).splice(mostTimelines);
    }
    done.files++;
  }
  return { report: { version: 1, files, skipped }, timelines };
}

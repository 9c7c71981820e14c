import { readdir, realpath, stat } from "node:fs/promises";
import { join } from "node:path";
import { messageOf } from "../errors.js";
import { locate } from "../transcripts/samples.js";

const TRANSCRIPT_NAME = /\.(jsonl|ndjson|json|traj)$/i;
const PASSED_OVER = new Set(["node_modules", ".git"]);

export interface Found {
  path: string;
  bytes: number;
  /** Whether the user named this file, and not just a folder that holds it. */
  named: boolean;
}

export interface Skipped {
  path: string;
  reason: string;
  named: boolean;
}

/** The files behind paths, folders and sample names, each once however many links lead to it. */
export async function findTranscripts(paths: readonly string[]): Promise<{ found: Found[]; skipped: Skipped[] }> {
  const found: Found[] = [];
  const skipped: Skipped[] = [];
  const seen = new Set<string>();

  async function visit(path: string, named: boolean): Promise<void> {
    const stats = await stat(path);
    if (!stats.isDirectory() && !named && !(stats.isFile() && TRANSCRIPT_NAME.test(path))) return;
    // A pipe has no real path.
    const real = stats.isFIFO() ? path : await realpath(path);
    if (seen.has(real)) return;
    seen.add(real);
    if (!stats.isDirectory()) {
      found.push({ path, bytes: stats.size, named });
      return;
    }
    for (const name of (await readdir(path)).sort()) {
      const child = join(path, name);
      if (PASSED_OVER.has(name)) continue;
      await visit(child, false).catch((error) => skipped.push({ path: child, reason: messageOf(error), named: false }));
    }
  }

  for (const path of paths) {
    try {
      await visit(locate(path).path, true);
    } catch (error) {
      skipped.push({ path, reason: reasonOf(error, path), named: true });
    }
  }
  return { found, skipped };
}

/** An error's message without the path that opens it. */
export function reasonOf(error: unknown, path: string): string {
  return messageOf(error).replace(`${path}: `, "");
}

import { readdir, realpath, stat } from "node:fs/promises";
import { join, resolve } from "node:path";
import { InputError, messageOf } from "../errors.js";
import { byCodeUnit } from "../strings.js";
import { mainFileOf } from "./formats/cline.js";
import type { Log } from "./log.js";
import { type ReadOptions, readConversations } from "./read.js";
import { locate } from "./samples.js";

const TRANSCRIPT_NAME = /\.(jsonl|ndjson|json|traj)(\.gz|\.zst)?$/i;
const OTHER_NAME = "its name does not end in .jsonl, .ndjson, .json or .traj, with or without .gz or .zst";
const PASSED_OVER = new Set(["node_modules", ".git"]);

export interface FoundFile {
  path: string;
  bytes: number;
  /** Whether the user named this file, and not just a folder that holds it. */
  named: boolean;
}

/** A file that was not read, and why. */
export interface SkippedFile {
  path: string;
  reason: string;
  /** Whether the user named this file, and not just a folder that holds it. */
  named: boolean;
}

export interface Listing {
  found: FoundFile[];
  skipped: SkippedFile[];
}

function skip(path: string, error: unknown, named: boolean): SkippedFile {
  return { path, reason: messageOf(error).replace(`${path}: `, ""), named };
}

/** The files behind paths, folders and sample names, each once however many links lead to it. */
export async function findLogs(paths: readonly string[]): Promise<Listing> {
  const found: FoundFile[] = [];
  const skipped: SkippedFile[] = [];
  const seen = new Map<string, FoundFile | undefined>();

  async function visit(path: string, named: boolean): Promise<void> {
    const stats = await stat(path);
    if (!stats.isDirectory() && !named && !(stats.isFile() && TRANSCRIPT_NAME.test(path))) {
      skipped.push({ path, reason: stats.isFile() ? OTHER_NAME : "it is not a regular file", named });
      return;
    }
    // A pipe has no real path.
    const real = stats.isFIFO() ? path : await realpath(path);
    if (seen.has(real)) {
      const earlier = seen.get(real);
      if (earlier) earlier.named ||= named;
      return;
    }
    const file = stats.isDirectory() ? undefined : { path, bytes: stats.size, named };
    seen.set(real, file);
    if (file) {
      found.push(file);
      return;
    }
    // A session comes before the folder of its sub-agents, and so is billed for what they copy from it.
    const children = await readdir(path, { withFileTypes: true });
    children.sort((a, b) => Number(a.isDirectory()) - Number(b.isDirectory()) || byCodeUnit(a.name, b.name));
    for (const { name } of children) {
      const child = join(path, name);
      if (!PASSED_OVER.has(name)) await visit(child, false).catch((error) => skipped.push(skip(child, error, false)));
    }
  }

  for (const path of paths) {
    try {
      await visit(locate(path).path, true);
    } catch (error) {
      skipped.push(skip(path, error, true));
    }
  }
  return { found, skipped };
}

/** Reads a listing's conversations, a file at a time. A file that cannot be read joins `skipped`, and the rest go on. */
export async function* readLogs(
  { found, skipped }: Listing,
  options?: ReadOptions,
): AsyncGenerator<{ path: string; log: Log }> {
  const read = new Set<string>();
  const skippedBefore = skipped.length;
  let hasLog = false;
  for (const { path: listed, named } of found) {
    const path = options?.exactContext ? mainFileOf(listed) : listed;
    if (read.has(resolve(path))) continue;
    read.add(resolve(path));
    try {
      // A fixture of generator 1 or 2 was recorded with the newer formats left out of its folder.
      for (const log of await readConversations(path, { ...options, releasedFormatsOnly: !named })) {
        hasLog ||= log.entries.length > 0;
        yield { path, log };
      }
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      skipped.push(skip(path, error, named));
    }
  }
  if (hasLog || options?.exactContext) return;
  // No such fixture can come from a folder that holds only newer formats.
  skipped.splice(skippedBefore);
  yield* readLogs({ found, skipped }, { ...options, exactContext: true });
}

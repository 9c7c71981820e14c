import { randomInt } from "node:crypto";
import { mkdirSync, realpathSync, rmSync } from "node:fs";
import { readdir, readFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { byCodeUnit } from "../strings.js";

/** The path of any run's workspace. A recorded reply names that of the run that recorded it. */
const ANY_WORKSPACE = /(?:\/[\w.@+-]+){0,30}\/foldcheck-workspace-\d{12}/g;

const open = new Set<string>();

export function removeWorkspace(workspace: string): void {
  open.delete(workspace);
  if (open.size === 0) process.off("exit", removeAll);
  rmSync(workspace, { recursive: true, force: true, maxRetries: 5 });
}

function removeAll(): void {
  open.forEach(removeWorkspace);
}

/** Makes an empty folder. Its name ends in twelve digits, so that it is the same number of tokens in every run. */
export function createWorkspace(): string {
  const workspace = join(realpathSync(tmpdir()), `foldcheck-workspace-${randomInt(1e11, 1e12)}`);
  mkdirSync(workspace, { mode: 0o700 });
  if (open.size === 0) process.on("exit", removeAll);
  open.add(workspace);
  return workspace;
}

/** `text` with `replacement` in place of the path of a workspace. */
export function withWorkspaceAs(text: string, replacement: string): string {
  return text.includes("foldcheck-workspace-") ? text.replace(ANY_WORKSPACE, () => replacement) : text;
}

/** The text of each file by its relative path, in a fixed order. Links are not followed. */
export async function filesIn(workspace: string, folder = ""): Promise<Map<string, string>> {
  const files = new Map<string, string>();
  const entries = await readdir(join(workspace, folder), { withFileTypes: true }).catch(() => []);
  for (const entry of entries.sort((a, b) => byCodeUnit(a.name, b.name))) {
    const path = join(folder, entry.name);
    if (entry.isFile()) files.set(path, await readFile(join(workspace, path), "utf8"));
    if (entry.isDirectory()) for (const [inner, text] of await filesIn(workspace, path)) files.set(inner, text);
  }
  return files;
}

import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** In a run's folder. It holds the id of the Vitest process. */
export const LOCK = "lock";

function isRunning(pid: number): boolean {
  try {
    return pid > 0 && pid !== process.pid && process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}

/** Takes the folder for this process, or says which live run has it. The lock of a run that was killed is taken over. */
export function lockRun(folder: string): string | undefined {
  const path = join(folder, LOCK);
  try {
    mkdirSync(folder, { recursive: true });
    writeFileSync(path, String(process.pid), { flag: "wx" });
    return undefined;
  } catch (error) {
    const { code, syscall } = error as NodeJS.ErrnoException;
    // A folder that cannot be written stops the first call, with its own message.
    if (code !== "EEXIST" || syscall !== "open") return undefined;
  }
  const pid = Number(readFileSync(path, "utf8"));
  if (isRunning(pid))
    return `Another live run (process ${pid}) is using ${folder}, so nothing was sent. Wait for it, or give this run its own STATE_DIR. If that process is no live run, delete ${path}.`;
  unlockRun(folder);
  return lockRun(folder);
}

export function unlockRun(folder: string): void {
  if (existsSync(join(folder, LOCK))) rmSync(join(folder, LOCK));
}

import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";

/** A folder that is removed when the running test ends. Its name has a space, as users' folders do. */
export function scratchFolder(): string {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "foldcheck test-")));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

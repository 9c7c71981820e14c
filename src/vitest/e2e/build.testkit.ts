import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";

export const REPOSITORY = fileURLToPath(new URL("../../..", import.meta.url));
/** Under `node_modules`, so that Vitest loads it as it loads an installed package, with no transform. */
export const PACKAGE = join(REPOSITORY, "node_modules/.cache/foldcheck-e2e/foldcheck");

/** Builds the package once for all the end-to-end tests. */
export async function setup() {
  rmSync(PACKAGE, { recursive: true, force: true });
  for (const path of ["package.json", "fixtures/transcripts"])
    cpSync(join(REPOSITORY, path), join(PACKAGE, path), { recursive: true });
  const options = ["--noCheck", "--declaration", "false", "--outDir", join(PACKAGE, "dist")];
  await execa("tsc", ["-p", "tsconfig.build.json", ...options], { cwd: REPOSITORY, preferLocal: true });
}

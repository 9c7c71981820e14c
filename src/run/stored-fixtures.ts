import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { FIXTURE_FORMAT, readFixtureHeader } from "../trials/fixture.js";
import { FIXTURES, jsonFilesIn } from "./paths.js";

/** A project may keep files of its own in the same folder. */
function isFixture(root: string, path: string): boolean {
  return readFileSync(join(root, path)).subarray(0, 100).includes(FIXTURE_FORMAT);
}

export function recordedModels(root: string): string[] {
  const fixtures = jsonFilesIn(root, FIXTURES).filter((path) => isFixture(root, path));
  return [...new Set(fixtures.map((path) => readFixtureHeader(join(root, path)).model))];
}

function hasEvalFile(root: string, name: string): boolean {
  const endings = ["ts", "mts", "js", "mjs"];
  return ["evals", "."].some((folder) =>
    endings.some((ending) => existsSync(join(root, folder, `${name}.eval.${ending}`))),
  );
}

/** Fixtures that were not `used`, although their eval ran whole, or is gone. */
export function unusedFixtures(
  root: string,
  evalsRun: ReadonlySet<string>,
  used: ReadonlySet<string | undefined>,
): string[] {
  return jsonFilesIn(root, FIXTURES).filter((path) => {
    const name = path.split("/").slice(1, -2).join("/");
    return !used.has(path) && (evalsRun.has(name) || !hasEvalFile(root, name)) && isFixture(root, path);
  });
}

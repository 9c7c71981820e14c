import { readFileSync } from "node:fs";
import { join } from "node:path";
import { FIXTURE_FORMAT, readFixtureHeader } from "../replay/fixture.js";
import { FIXTURES, jsonFilesIn } from "./paths.js";

/** A project may keep files of its own in the same folder. */
export function isFixture(root: string, path: string): boolean {
  return readFileSync(join(root, path)).subarray(0, 100).includes(FIXTURE_FORMAT);
}

export function recordedModels(root: string): string[] {
  const fixtures = jsonFilesIn(root, FIXTURES).filter((path) => isFixture(root, path));
  return [...new Set(fixtures.map((path) => readFixtureHeader(join(root, path)).model))];
}

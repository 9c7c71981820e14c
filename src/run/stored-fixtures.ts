import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { InputError } from "../errors.js";
import { outgrowsSlug, slug } from "../files.js";
import { matchesModel } from "../models/select.js";
import { FIXTURE_FORMAT, type FixtureHeader, readFixtureHeader } from "../trials/fixture.js";
import { FIXTURES, fixturesOf, jsonFilesIn, testSlug } from "./paths.js";

/** A project may keep files of its own in the same folder. */
function isFixture(root: string, path: string): boolean {
  return readFileSync(join(root, path)).subarray(0, 100).includes(FIXTURE_FORMAT);
}

export function unlessDamaged<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

/** Nothing for a damaged fixture, which is to fail only the test that replays it. */
export function headerIfWhole(root: string, path: string): FixtureHeader | undefined {
  return unlessDamaged(() => readFixtureHeader(join(root, path)));
}

export function recordedModels(root: string): string[] {
  const fixtures = jsonFilesIn(root, FIXTURES).filter((path) => isFixture(root, path));
  return [...new Set(fixtures.flatMap((path) => headerIfWhole(root, path)?.model ?? []))];
}

/** The slug under which a test's files stand. A long name that was recorded under its first 100 characters keeps them. */
export function storedSlug(root: string, file: string, test: string): string {
  const keepsShort =
    outgrowsSlug(test) && fixturesOf(root, file, slug(test)).some((path) => headerIfWhole(root, path)?.test === test);
  return keepsShort ? slug(test) : testSlug(test);
}

function hasEvalFile(root: string, name: string): boolean {
  const endings = ["ts", "mts", "js", "mjs"];
  return ["evals", "."].some((folder) =>
    endings.some((ending) => existsSync(join(root, folder, `${name}.eval.${ending}`))),
  );
}

/** Fixtures that were not `used`, although their eval ran whole, or is gone, and their model is not `retired`. */
export function unusedFixtures(
  root: string,
  evalsRun: ReadonlySet<string>,
  used: ReadonlySet<string | undefined>,
  retired: readonly string[] = [],
): string[] {
  return jsonFilesIn(root, FIXTURES).filter((path) => {
    const name = path.split("/").slice(1, -2).join("/");
    if (used.has(path) || (!evalsRun.has(name) && hasEvalFile(root, name)) || !isFixture(root, path)) return false;
    const model = headerIfWhole(root, path)?.model ?? "";
    return !retired.some((pattern) => matchesModel(pattern, model));
  });
}

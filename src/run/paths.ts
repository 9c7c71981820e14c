import { existsSync, readdirSync } from "node:fs";
import { basename, join, relative, sep } from "node:path";
import { outgrowsSlug, slug, uniqueSlug } from "../files.js";

export const FIXTURES = "fixtures";
export const SNAPSHOTS = "__snapshots__";
/** Parts a test's name from its variant's. No slug holds it. */
const VARIANT = "--";

/** Relative to the root, with forward slashes on any system. */
export function fromRoot(root: string, path: string): string {
  return relative(root, path).replaceAll(sep, "/");
}

/** "evals/fold-cost.eval.ts" is "fold-cost". A file elsewhere keeps its folders, so that names cannot clash. */
export function evalName(file: string): string {
  return file.replace(/^evals\//, "").replace(/\.(eval|test|spec)\.[cm]?[jt]sx?$/, "");
}

export interface Variant {
  model: string;
  compactor?: string;
  transcript?: string;
}

/** Long names that start alike would share a plain slug. */
export function testSlug(test: string): string {
  return outgrowsSlug(test) ? uniqueSlug(test) : slug(test);
}

/** Where a test's fixture and snapshots stand in their folders, without an extension. `name` is the test's slug. */
export function stemOf(file: string, name: string, { model, compactor, transcript }: Variant): string {
  const variant = [compactor, transcript && `on ${basename(transcript)}`].flatMap((part) => (part ? [slug(part)] : []));
  const parts = [name, ...variant];
  return `${evalName(file)}/${slug(model)}/${parts.join(VARIANT)}`;
}

/** The JSON files under `folder` of the root, at any depth, relative to the root and sorted. */
export function jsonFilesIn(root: string, folder: string): string[] {
  if (!existsSync(join(root, folder))) return [];
  const names = readdirSync(join(root, folder), { recursive: true, encoding: "utf8" });
  return names
    .filter((name) => name.endsWith(".json"))
    .map((name) => fromRoot(root, join(root, folder, name)))
    .sort();
}

/** The fixtures under a test's slug, for every model and variant. */
export function fixturesOf(root: string, file: string, stem: string): string[] {
  const folder = `${FIXTURES}/${evalName(file)}`;
  return jsonFilesIn(root, folder).filter((path) => {
    const [, name, ...deeper] = path.slice(folder.length + 1).split("/");
    return deeper.length === 0 && name?.replace(/\.json$/, "").split(VARIANT)[0] === stem;
  });
}

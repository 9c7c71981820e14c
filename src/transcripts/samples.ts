import { existsSync, readdirSync } from "node:fs";
import { basename, join, resolve, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { InputError } from "../errors.js";

const FOLDER = fileURLToPath(new URL("../../fixtures/transcripts", import.meta.url));

/** Whether a file is one of the package's own, which hold nothing private. */
export function isSample(path: string): boolean {
  return resolve(path).startsWith(FOLDER + sep);
}

/** The path behind a path or a sample's name. A sample counts as one however it is named. */
export function locate(pathOrSample: string): { path: string; sample: boolean } {
  const samples = readdirSync(FOLDER).filter((file) => file !== "README.md");
  if (existsSync(pathOrSample)) {
    return { path: pathOrSample, sample: isSample(pathOrSample) };
  }
  const named = samples.find((file) => basename(file, ".jsonl") === pathOrSample);
  if (named) return { path: join(FOLDER, named), sample: true };
  const names = samples.map((file) => basename(file, ".jsonl")).sort();
  throw new InputError(`${pathOrSample}: no such file, folder or sample. Samples: ${names.join(", ")}.`);
}

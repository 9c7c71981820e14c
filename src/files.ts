import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { dirname } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { InputError, messageOf } from "./errors.js";

/** `cure` ends the error message for a file that is missing or is not JSON. */
export function readJson(path: string, cure: string): unknown {
  try {
    return JSON.parse(new TextDecoder().decode(readFileSync(path)));
  } catch (error) {
    throw new InputError(`${path} cannot be read (${messageOf(error)}). ${cure}`);
  }
}

/** Whoever reads the file, even after a kill, finds all of the old text or all of the new. */
export async function writeWhole(path: string, text: string): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  await writeFileAtomic(path, text);
}

const SLUG_LENGTH = 100;

function wholeSlug(name: string): string {
  return name
    .replace(/[^\p{L}\p{N}.@+]+/gu, "-")
    .replace(/^[-.]+|[-.]+$/g, "")
    .toLowerCase();
}

/** A name that is safe as a file's on any system. */
export function slug(name: string): string {
  return wholeSlug(name).slice(0, SLUG_LENGTH);
}

export function outgrowsSlug(name: string): boolean {
  return wholeSlug(name).length > SLUG_LENGTH;
}

/** A slug that no other name has, however long or alike they are. */
export function uniqueSlug(name: string): string {
  const start = [...slug(name)].slice(0, 60).join("").replace(/-$/, "");
  return `${start}-${createHash("sha256").update(name).digest("hex").slice(0, 8)}`;
}

import { createHash } from "node:crypto";

/** Sixteen hex digits that stand for a list of texts. */
export function digest(...texts: readonly string[]): string {
  const hash = createHash("sha1");
  for (const text of texts) hash.update(`${text.length}:`).update(text);
  return hash.digest("hex").slice(0, 16);
}

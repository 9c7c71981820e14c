import { Pool, pickRanges } from "./pool.js";

const LONG_TEXT = 120;
/** The lists that one request repeats from another. */
const SHARED_LISTS = ["messages", "input", "tools"];
const MARKERS = ["$lines", "$items", "$object"];

/** What packed values point into: lines of text, and items of lists. */
export interface Shared {
  lines: string[];
  items: unknown[];
}

function mapValues(object: object, convert: (value: unknown, key: string) => unknown): Record<string, unknown> {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, convert(value, key)]));
}

/** Rewrites JSON values so that repeated text is stored once: `{ $lines }` is a text, and `{ $items }` a list. */
export function createPacker(): { pack(value: unknown): unknown; shared(): Shared } {
  const lines = new Pool();
  const items = new Pool();
  // A text that is packed again must give the same ranges, or the items that hold it would differ.
  const texts = new Map<string, string>();

  function pack(value: unknown, key = "", inItem = false): unknown {
    if (typeof value === "string" && value.length >= LONG_TEXT) {
      const ranges = texts.get(value) ?? lines.add(value.split("\n"));
      texts.set(value, ranges);
      return { $lines: ranges };
    }
    if (typeof value !== "object" || value === null) return value;
    if (Array.isArray(value)) {
      if (inItem || value.length === 0 || !SHARED_LISTS.includes(key))
        return value.map((item) => pack(item, "", inItem));
      return { $items: items.add(value.map((item) => JSON.stringify(pack(item, "", true)))) };
    }
    const packed = mapValues(value, (field, name) => pack(field, name, inItem));
    return MARKERS.some((marker) => marker in value) ? { $object: packed } : packed;
  }

  return {
    pack: (value) => pack(value),
    shared: () => ({ lines: lines.entries, items: items.entries.map((item) => JSON.parse(item)) }),
  };
}

export function createUnpacker(shared: Shared): (value: unknown) => unknown {
  let items: unknown[] = [];
  function unpack(value: unknown): unknown {
    if (typeof value !== "object" || value === null) return value;
    if (Array.isArray(value)) return value.map(unpack);
    if ("$lines" in value) return pickRanges(shared.lines, value.$lines).join("\n");
    if ("$items" in value) return pickRanges(items, value.$items);
    return mapValues("$object" in value ? (value.$object as object) : value, unpack);
  }
  items = shared.items.map(unpack);
  return unpack;
}

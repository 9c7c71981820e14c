import { z } from "zod";
import { Pool, rangeReader } from "./pool.js";

const LONG_TEXT = 120;
/** The lists that one request repeats from another. */
const SHARED_LISTS = ["messages", "input", "tools"];
const MARKERS = ["$lines", "$items", "$object"];

/** What packed values point into: lines of text, and items of lists. Each is in named batches, or in version 1, in one list. */
export const sharedSchema = z.union([
  z.object({ lines: z.record(z.string(), z.string()), items: z.record(z.string(), z.array(z.unknown())) }),
  z.object({ lines: z.array(z.string()), items: z.array(z.unknown()) }),
]);
export type Shared = z.infer<typeof sharedSchema>;

type Fields = Record<string, unknown>;

function mapValues<From, To>(
  object: Record<string, From>,
  convert: (value: From, key: string) => To,
): Record<string, To> {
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
    const packed = mapValues(value as Fields, (field, name) => pack(field, name, inItem));
    return MARKERS.some((marker) => marker in value) ? { $object: packed } : packed;
  }

  return {
    pack: (value) => pack(value),
    shared: () => ({
      lines: mapValues(Object.fromEntries(lines.batches), (batch) => batch.join("\n")),
      items: mapValues(Object.fromEntries(items.batches), (batch) => batch.map((item): unknown => JSON.parse(item))),
    }),
  };
}

export function createUnpacker({ lines, items }: Shared): (value: unknown) => unknown {
  const linesIn = rangeReader(Array.isArray(lines) ? lines : mapValues(lines, (text) => text.split("\n")));
  // An item holds text, but no other item.
  let itemsIn = rangeReader<unknown>([]);
  function unpack(value: unknown): unknown {
    if (typeof value !== "object" || value === null) return value;
    if (Array.isArray(value)) return value.map(unpack);
    if ("$lines" in value) return linesIn(value.$lines).join("\n");
    if ("$items" in value) return itemsIn(value.$items);
    return mapValues(("$object" in value ? value.$object : value) as Fields, unpack);
  }
  itemsIn = rangeReader(Array.isArray(items) ? items.map(unpack) : mapValues(items, (batch) => batch.map(unpack)));
  return unpack;
}

import { createHash } from "node:crypto";

/** A shorter match is stored again: pointing at each would cut a text into ranges that every repeat must list. */
const SHORTEST_MATCH = 200;
const NAME_LETTERS = 5;

/** The entries from `start` on that first make a match long enough, as one key. */
function matchKey(entries: readonly string[], start: number): string | undefined {
  let key = "";
  for (let index = start; index < entries.length; index++) {
    key += `${entries[index]}\n`;
    if (key.length >= SHORTEST_MATCH) return key;
  }
  return undefined;
}

/** Letters alone, since an object puts keys that are numbers first. */
function nameOf(text: string): string {
  const bytes = createHash("sha1").update(text).digest().subarray(0, NAME_LETTERS);
  return String.fromCharCode(...bytes.map((byte) => 97 + (byte % 26)));
}

interface Batch {
  name: string;
  first: number;
  last: number;
}

/**
 * A growing list that stores each run of entries once. What one sequence adds is a batch, named after its content, so
 * that a change elsewhere renames nothing. A sequence is then a few ranges, such as "kqzvd-mbhtx.3,wplrc", however
 * long it is and however often it recurs.
 */
export class Pool {
  readonly batches = new Map<string, string[]>();
  readonly #entries: string[] = [];
  readonly #batchOf: Batch[] = [];
  readonly #starts = new Map<string | undefined, number>();
  #indexed = 0;

  add(sequence: readonly string[]): string {
    const entries = this.#entries;
    const ranges: { from: number; to: number }[] = [];
    sequence.forEach((entry, index) => {
      const last = ranges.at(-1);
      const continues = last && entries[last.to + 1] === entry;
      const at = continues ? last.to + 1 : (this.#starts.get(matchKey(sequence, index)) ?? entries.push(entry) - 1);
      if (last?.to === at - 1) last.to = at;
      else ranges.push({ from: at, to: at });
    });
    for (let key = matchKey(entries, this.#indexed); key; key = matchKey(entries, ++this.#indexed)) {
      if (!this.#starts.has(key)) this.#starts.set(key, this.#indexed);
    }
    this.#closeBatch();
    return ranges
      .map(({ from, to }) => [...new Set([this.#place(from, "first"), this.#place(to, "last")])].join("-"))
      .join(",");
  }

  #closeBatch(): void {
    const first = this.#batchOf.length;
    const added = this.#entries.slice(first);
    if (added.length === 0) return;
    let name = nameOf(added.join("\n"));
    while (this.batches.has(name)) name = nameOf(name + this.batches.size);
    this.batches.set(name, added);
    const batch = { name, first, last: first + added.length - 1 };
    for (const _ of added) this.#batchOf.push(batch);
  }

  /** A bare name is the batch's first entry at the start of a range, and its last at the end. */
  #place(index: number, edge: "first" | "last"): string {
    const batch = this.#batchOf[index] as Batch;
    return index === batch[edge] ? batch.name : `${batch.name}.${index - batch.first}`;
  }
}

/** Gives the entries that ranges stand for. Version 1 stored one list without names, and numbered its entries. */
export function rangeReader<T>(stored: readonly T[] | Readonly<Record<string, T[]>>): (ranges: unknown) => T[] {
  const batches = new Map<string, Batch>();
  let length = 0;
  const named: [string, T[]][] = Array.isArray(stored) ? [["", stored]] : Object.entries(stored);
  for (const [name, batch] of named) {
    batches.set(name, { name, first: length, last: length + batch.length - 1 });
    length += batch.length;
  }
  const entries = named.flatMap(([, batch]) => batch);

  function indexOf(place: string, edge: "first" | "last"): number {
    const [, name = "?", offset] = /^([a-z]*)\.?(\d+)?$/.exec(place) ?? [];
    const batch = batches.get(name);
    if (!batch || place === "") return Number.NaN;
    const index = offset === undefined ? batch[edge] : batch.first + Number(offset);
    return index <= batch.last ? index : Number.NaN;
  }

  return (ranges) =>
    String(ranges)
      .split(",")
      .flatMap((range) => {
        const [start = "", end = start] = range.split("-");
        const [from, to] = [indexOf(start, "first"), indexOf(end, "last")];
        if (!(from <= to)) throw new Error(`the range "${range}" is not among its ${length} shared entries`);
        return entries.slice(from, to + 1);
      });
}

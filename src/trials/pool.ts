/** A shorter match is stored again: pointing at each would cut a text into ranges that every repeat must list. */
const SHORTEST_MATCH = 200;

/** The entries from `start` on that first make a match long enough, as one key. */
function matchKey(entries: readonly string[], start: number): string | undefined {
  let key = "";
  for (let index = start; index < entries.length; index++) {
    key += `${entries[index]}\n`;
    if (key.length >= SHORTEST_MATCH) return key;
  }
  return undefined;
}

/**
 * A growing list that stores each run of entries once. A sequence is then a few ranges of it, such as "0-41,57",
 * however long the sequence is and however often it recurs.
 */
export class Pool {
  readonly entries: string[] = [];
  readonly #starts = new Map<string | undefined, number>();
  #indexed = 0;

  add(sequence: readonly string[]): string {
    const ranges: { from: number; to: number }[] = [];
    sequence.forEach((entry, index) => {
      const last = ranges.at(-1);
      const continues = last && this.entries[last.to + 1] === entry;
      const at = continues
        ? last.to + 1
        : (this.#starts.get(matchKey(sequence, index)) ?? this.entries.push(entry) - 1);
      if (last?.to === at - 1) last.to = at;
      else ranges.push({ from: at, to: at });
    });
    for (let key = matchKey(this.entries, this.#indexed); key; key = matchKey(this.entries, ++this.#indexed)) {
      if (!this.#starts.has(key)) this.#starts.set(key, this.#indexed);
    }
    return ranges.map(({ from, to }) => (from === to ? from : `${from}-${to}`)).join(",");
  }
}

/** The entries that `ranges` stand for. */
export function pickRanges<T>(entries: readonly T[], ranges: unknown): T[] {
  return String(ranges)
    .split(",")
    .flatMap((range) => {
      const [, from, to = from] = /^(\d+)(?:-(\d+))?$/.exec(range) ?? [];
      if (!(Number(from) <= Number(to) && Number(to) < entries.length))
        throw new Error(`the range "${range}" is not among its ${entries.length} shared entries`);
      return entries.slice(Number(from), Number(to) + 1);
    });
}

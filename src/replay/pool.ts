/** A shorter entry is cheaper to store again than to point at. */
const WORTH_POINTING_AT = 40;

/**
 * A growing list that stores each run of entries once. A sequence is then a few ranges of it, such as "0-41,57",
 * however long the sequence is and however often it recurs.
 */
export class Pool {
  readonly entries: string[] = [];
  readonly #singles = new Map<string, number>();
  readonly #pairs = new Map<string, number>();

  add(sequence: readonly string[]): string {
    const ranges: { from: number; to: number }[] = [];
    sequence.forEach((entry, index) => {
      const last = ranges.at(-1);
      const at = last && this.entries[last.to + 1] === entry ? last.to + 1 : this.#place(entry, sequence[index + 1]);
      if (last?.to === at - 1) last.to = at;
      else ranges.push({ from: at, to: at });
    });
    return ranges.map(({ from, to }) => (from === to ? from : `${from}-${to}`)).join(",");
  }

  #place(entry: string, next: string | undefined): number {
    const known =
      this.#pairs.get(`${entry}\n${next}`) ??
      (entry.length >= WORTH_POINTING_AT ? this.#singles.get(entry) : undefined);
    if (known !== undefined) return known;
    const at = this.entries.push(entry) - 1;
    this.#singles.set(entry, at);
    if (at > 0) this.#pairs.set(`${this.entries[at - 1]}\n${entry}`, at - 1);
    return at;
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

import type { Said } from "../../transcripts/log.js";
import type { Cut } from "./cuts.js";
import type { Item } from "./items.js";
import { saidText, trafficText } from "./text.js";
import type { ValueKind } from "./values.js";
import { WordFinder } from "./words.js";

/** `said` by the user or the agent, or seen only in `tool` calls and results. */
export const ORIGINS = ["said", "tool"] as const;
export type Origin = (typeof ORIGINS)[number];

/** A value that stood only in a cut's folded part, and that a tool call within the horizon holds. */
export interface Use {
  value: string;
  kind: ValueKind;
  origin: Origin;
  inSummary: boolean;
  /** Of the first call that holds it. */
  turn: number;
  line: number;
  /** The result or message that gave it again before the agent wrote it. Without one, it came from the context. */
  givenBy: Item | undefined;
}

/** The index of the first of `places` that is `place` or later. */
function firstFrom(places: readonly number[], place: number): number {
  let [low, high] = [0, places.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((places[middle] as number) < place) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Where the values of some cuts' horizons stand in a log. One pass builds it, so a cut costs only its horizon. */
export class ValueIndex {
  readonly #items: readonly Item[];
  readonly #places = new Map<string, { all: number[]; said: number[] }>();

  constructor(items: readonly Item[], cuts: readonly Cut[]) {
    this.#items = items;
    for (const { values } of cuts.flatMap(({ at, end }) => items.slice(at, end)).flatMap((item) => item.calls)) {
      for (const value of values().keys()) if (!this.#places.has(value)) this.#places.set(value, { all: [], said: [] });
    }
    const finder = new WordFinder(this.#places.keys());
    for (const [place, { entry }] of items.slice(0, cuts.at(-1)?.end ?? 0).entries()) {
      if (!entry.message) continue;
      const said = finder.in(saidText(entry.message));
      const all = finder.in(trafficText(entry.message));
      for (const value of said) {
        this.#places.get(value)?.said.push(place);
        all.add(value);
      }
      for (const value of all) this.#places.get(value)?.all.push(place);
    }
  }

  /** The items from `from` up to `to` that hold a value. */
  #holders(value: string, from: number, to: number): Item[] {
    const places = this.#places.get(value)?.all ?? [];
    return places.slice(firstFrom(places, from), firstFrom(places, to)).map((place) => this.#items[place] as Item);
  }

  /** `summary` is what a compaction wrote, which does not count as kept. */
  uses({ from, keptFrom, at, end }: Cut, summary: readonly Said[] = []): Use[] {
    const uses: Use[] = [];
    const seen = new Set<string>();
    const calls = this.#items.slice(at, end).flatMap(({ turn, calls }) => calls.map((call) => ({ turn, ...call })));
    for (const { turn, line, values } of calls) {
      for (const [value, kind] of values()) {
        if (seen.has(value)) continue;
        seen.add(value);
        const kept = this.#holders(value, keptFrom, at);
        if (kept.some(({ entry }) => !summary.includes(entry)) || !this.#wasFolded(value, from, keptFrom, at)) continue;
        const said = this.#places.get(value)?.said ?? [];
        const origin = (said[firstFrom(said, from)] ?? keptFrom) < keptFrom ? "said" : "tool";
        const [first] = this.#holders(value, at, end);
        const givenBy = first?.entry.kind === "turn" ? undefined : first;
        uses.push({ value, kind, origin, inSummary: kept.length > 0, turn, line, givenBy });
      }
    }
    return uses;
  }

  /** No fold takes the system prompt, nor a result that was pruned before it. */
  #wasFolded(value: string, from: number, keptFrom: number, at: number): boolean {
    const places = this.#places.get(value)?.all ?? [];
    for (let next = firstFrom(places, from); (places[next] ?? keptFrom) < keptFrom; next++) {
      const { entry, clearedAt = Number.POSITIVE_INFINITY } = this.#items[places[next] as number] as Item;
      if (clearedAt > at) return entry.kind !== "system";
    }
    return false;
  }
}

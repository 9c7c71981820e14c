import { CHARS_PER_TOKEN, type Cut } from "../../probes/mining/cuts.js";
import type { Item } from "../../probes/mining/items.js";
import { eachLongLine, saidText, trafficText } from "../../probes/mining/text.js";
import { sum } from "../../stats/sum.js";
import { actionOf } from "./actions.js";

/** A tool result that returned lines of a cut's folded part. */
export interface Reread {
  result: Item;
  tokens: number;
  /** Of the result's long lines. */
  share: number;
}

/** For each tool result, where each of its lines last stood. A line whose last place was folded is a re-read. */
export class LineIndex {
  readonly #items: readonly Item[];
  readonly #reads = new Map<Item, { chars: number; charsByLastPlace: Map<number, number> }>();

  constructor(items: readonly Item[]) {
    this.#items = items;
    const places = new Map<string, { last: number; before: number }>();
    for (const [place, item] of items.entries()) {
      const { message } = item.entry;
      if (!message) continue;
      // An edit's result shows the lines around the change, which the agent did not ask for.
      const fetches = item.answers && actionOf(item.answers).edits.length === 0;
      const read = fetches ? { chars: 0, charsByLastPlace: new Map<number, number>() } : undefined;
      if (read) this.#reads.set(item, read);
      const visit = (line: string, chars: number): void => {
        let seen = places.get(line);
        if (!seen) {
          seen = { last: place, before: -1 };
          places.set(line, seen);
        } else if (seen.last !== place) [seen.before, seen.last] = [seen.last, place];
        if (!read) return;
        read.chars += chars;
        read.charsByLastPlace.set(seen.before, (read.charsByLastPlace.get(seen.before) ?? 0) + chars);
      };
      eachLongLine(saidText(message), visit);
      eachLongLine(trafficText(message), visit);
    }
  }

  rereads({ from, keptFrom, at, end }: Cut): Reread[] {
    return this.#items.slice(at, end).flatMap((result) => {
      const read = this.#reads.get(result);
      let chars = 0;
      for (const [place, length] of read?.charsByLastPlace ?? []) {
        if (place < from || place >= keptFrom) continue;
        const { entry, clearedAt = Number.POSITIVE_INFINITY } = this.#items[place] as Item;
        if (entry.kind !== "system" && clearedAt > at) chars += length;
      }
      return read && chars > 0
        ? [{ result, tokens: Math.round(chars / CHARS_PER_TOKEN), share: chars / read.chars }]
        : [];
    });
  }

  /** The tokens that would still be re-reads had the newest `tailTokens` of the folded part been kept as well. */
  tokensBeyond(cut: Cut, tailTokens: number): number {
    let { keptFrom } = cut;
    for (let room = tailTokens * CHARS_PER_TOKEN; keptFrom > cut.from; keptFrom--) {
      room -= (this.#items[keptFrom - 1] as Item).entry.chars;
      if (room < 0) break;
    }
    return sum(this.rereads({ ...cut, keptFrom }).map(({ tokens }) => tokens));
  }
}

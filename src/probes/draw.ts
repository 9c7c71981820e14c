import { createHash } from "node:crypto";
import { unsafeUniformIntDistribution, xoroshiro128plus } from "pure-rand";

/** Seeded values. The same seed and label always give the same ones. */
export interface Draw {
  /** From `min` to `max`, both included. */
  int(min: number, max: number): number;
  pick<T>(items: readonly T[]): T;
  shuffle<T>(items: readonly T[]): T[];
  /** A made-up word, such as "tavorik". Like the next two, it differs from every value in `taken`. */
  word(): string;
  /** Five digits. */
  number(): string;
  /** Such as "QX-48213". */
  ticket(): string;
}

const CONSONANTS = [..."bdfgklmnprstvz"];
const VOWELS = [..."aeiou"];
const CAPITALS = [..."BCDFGHJKLMNPQRSTVWXZ"];

/** With `reserve`, each value is added to `taken`, so that it stands only once. Filler only avoids them. */
export function drawFrom(seed: number, label: string, taken: Set<string> = new Set(), reserve = false): Draw {
  const generator = xoroshiro128plus(createHash("sha256").update(`${seed}:${label}`).digest().readInt32BE());
  const int = (min: number, max: number): number => unsafeUniformIntDistribution(min, max, generator);
  const pick = <T>(items: readonly T[]): T => items[int(0, items.length - 1)] as T;
  const fresh = (make: () => string): string => {
    let value = make();
    while (taken.has(value)) value = make();
    if (reserve) taken.add(value);
    return value;
  };
  const syllable = (): string => pick(CONSONANTS) + pick(VOWELS);
  const number = (): string => fresh(() => String(int(10_000, 64_999)));
  return {
    int,
    pick,
    shuffle(items) {
      const left = [...items];
      return items.flatMap(() => left.splice(int(0, left.length - 1), 1));
    },
    word: () => fresh(() => syllable() + syllable() + syllable() + pick(CONSONANTS)),
    number,
    ticket: () => `${pick(CAPITALS)}${pick(CAPITALS)}-${number()}`,
  };
}

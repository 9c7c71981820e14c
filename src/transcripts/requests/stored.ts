import type { Json, JsonObject } from "../../conversation/message.js";
import { InputError } from "../../errors.js";
import { digest } from "../../wire/digest.js";
import { hashOf } from "../id-index.js";
import { LIMITS } from "../limits.js";

// A log of `foldcheck serve` stores each message, tool and piece of a long text once, and numbers them in order.
// Later lines refer to them by ranges, each of which is a first number and a count.

export const SERVE_LOG = { format: "foldcheck-serve", version: 1 };

const TEXT = "foldcheck:text";
const SHORTEST_PIECE = 200;
/** A piece ends after about one line in this many, chosen by its text, so that a quotation is cut in the same places. */
const LINES_IN_PIECE = 16;

export type Ranges = [first: number, count: number][];

function rangesOf(numbers: readonly number[]): Ranges {
  const ranges: Ranges = [];
  for (const number of numbers) {
    const last = ranges.at(-1);
    if (last && last[0] + last[1] === number) last[1]++;
    else ranges.push([number, 1]);
  }
  return ranges;
}

function piecesOf(text: string): string[] {
  const pieces = [""];
  for (const line of text.split(/(?<=\n)/)) {
    pieces[pieces.length - 1] += line;
    if ((pieces.at(-1) as string).length >= SHORTEST_PIECE && hashOf(line) % LINES_IN_PIECE === 0) pieces.push("");
  }
  return pieces.filter(Boolean);
}

function mapValues(value: Json[] | JsonObject, change: (inner: Json) => Json): Json {
  if (Array.isArray(value)) return value.map(change);
  return Object.fromEntries(Object.entries(value).map(([name, inner]) => [name, change(inner)]));
}

export class StoreWriter {
  private readonly numbers = new Map<string, number>();
  private fresh: Json[] = [];

  list(items: readonly Json[]): Ranges {
    return rangesOf(items.map((item) => this.store(item, () => this.packed(item))));
  }

  /** The value with a reference in place of each long text. */
  packed(value: Json): Json {
    if (typeof value === "object" && value) return mapValues(value, (inner) => this.packed(inner));
    if (typeof value !== "string" || value.length < SHORTEST_PIECE) return value;
    return { [TEXT]: rangesOf(piecesOf(value).map((piece) => this.store([TEXT, piece], () => piece))) };
  }

  /** What has been stored since the last call. */
  take(): { first: number; values: Json[] } {
    const values = this.fresh;
    this.fresh = [];
    return { first: this.numbers.size - values.length, values };
  }

  private store(value: Json, pack: () => Json): number {
    const key = digest(JSON.stringify(value));
    if (!this.numbers.has(key)) {
      const packed = pack();
      this.fresh.push(packed);
      this.numbers.set(key, this.numbers.size);
    }
    return this.numbers.get(key) as number;
  }
}

export class StoreReader {
  private readonly values: Json[] = [];

  add(first: number, values: readonly Json[]): void {
    for (const [index, value] of values.entries()) this.values[first + index] = value;
  }

  numbersIn(ranges: Json | undefined): number[] {
    const numbers: number[] = [];
    for (const range of Array.isArray(ranges) ? ranges : []) {
      const [first, count] = Array.isArray(range) ? range : [];
      if (typeof first !== "number" || typeof count !== "number" || numbers.length + count > LIMITS.containers)
        throw new InputError("a reference is malformed");
      for (let index = 0; index < count; index++) numbers.push(first + index);
    }
    return numbers;
  }

  item(number: number): Json {
    return this.unpacked(this.stored(number));
  }

  /** Puts the texts back, in place. */
  unpacked(value: Json): Json {
    if (typeof value !== "object" || !value) return value;
    const fields = value as JsonObject;
    if (!(TEXT in fields)) {
      for (const name of Object.keys(fields)) {
        if (typeof fields[name] === "object") fields[name] = this.unpacked(fields[name]);
      }
      return value;
    }
    // Adding texts copies none of them until the sum is read.
    let text = "";
    for (const number of this.numbersIn(fields[TEXT])) {
      const piece = this.stored(number);
      if (typeof piece !== "string" || text.length > LIMITS.valueBytes)
        throw new InputError("a reference is malformed");
      text += piece;
    }
    return text;
  }

  private stored(number: number): Json {
    const value = this.values[number];
    if (value === undefined) throw new InputError("it refers to text on a line that is missing");
    return value;
  }
}

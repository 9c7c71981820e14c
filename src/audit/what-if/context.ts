import { isResult, type ReplayBlock, resized } from "./blocks.js";

/** Tokens to take off some blocks, by key. None of them lies before the position `from`. */
export interface Shrinkage {
  from: number;
  tokens: ReadonlyMap<string, number>;
}

/** The first index below `length` for which `isPast` holds. It has to hold from there on. */
function firstIndex(length: number, isPast: (index: number) => boolean): number {
  let [low, high] = [0, length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (isPast(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** The messages of a replay. Running totals let a turn take time for what it changes, and not for all that it holds. */
export class ReplayContext {
  readonly #blocks: ReplayBlock[] = [];
  /** The tokens before each block, and then those of all. */
  readonly #starts = [0];
  #editedFrom = Number.POSITIVE_INFINITY;
  resultTokens = 0;

  get blocks(): readonly ReplayBlock[] {
    return this.#blocks;
  }

  get tokens(): number {
    return this.tokensBefore(this.#blocks.length);
  }

  tokensBefore(index: number): number {
    return this.#starts[index] as number;
  }

  /** The block that holds the token after the first `tokens`. */
  indexAtToken(tokens: number): number {
    return firstIndex(this.#blocks.length, (index) => this.tokensBefore(index + 1) > tokens);
  }

  /** The first block at or after a position of the transcript. */
  indexAtPosition(position: number): number {
    return firstIndex(this.#blocks.length, (index) => (this.#blocks[index] as ReplayBlock).position >= position);
  }

  /** Where the newest blocks start that fit in `keepTokens`. */
  tailStart(keepTokens: number): number {
    const dropped = this.tokens - keepTokens;
    return firstIndex(this.#blocks.length, (index) => this.tokensBefore(index) >= dropped);
  }

  push(block: ReplayBlock): void {
    this.#starts.push(this.tokens + block.tokens);
    this.#blocks.push(block);
    if (isResult(block)) this.resultTokens += block.tokens;
  }

  /** Puts `blocks` in place of those from `start` on, and says whether any text changed. */
  replace(blocks: readonly ReplayBlock[], start = 0): boolean {
    const differs = blocks.findIndex(({ segment }, at) => segment.key !== this.#blocks[start + at]?.segment.key);
    const edited = start + (differs === -1 ? blocks.length : differs);
    const changed = edited < this.#blocks.length;
    if (changed) this.#editedFrom = Math.min(this.#editedFrom, edited);
    for (const gone of this.#blocks.splice(start)) if (isResult(gone)) this.resultTokens -= gone.tokens;
    this.#starts.length = start + 1;
    for (const block of blocks) this.push(block);
    return changed;
  }

  /** The first block that was edited since the last call, or infinity. */
  takeEdit(): number {
    const edited = this.#editedFrom;
    this.#editedFrom = Number.POSITIVE_INFINITY;
    return edited;
  }

  newestTokens(tokens: number): Shrinkage {
    const start = Math.min(this.indexAtToken(this.tokens - tokens), this.#blocks.length);
    const shares = this.#blocks.slice(start).map(({ segment }, at): [string, number] => {
      const later = this.tokens - this.tokensBefore(start + at + 1);
      return [segment.key, Math.min(segment.tokens, tokens - later)];
    });
    return { from: this.#blocks[start]?.position ?? Number.POSITIVE_INFINITY, tokens: new Map(shares) };
  }

  /** The cache does not see this as an edit, since the log shows how much of it was still read. */
  shrink({ from, tokens }: Shrinkage): void {
    const start = this.indexAtPosition(from);
    const smaller = (block: ReplayBlock): ReplayBlock =>
      resized(block, Math.max(0, block.tokens - (tokens.get(block.segment.key) ?? 0)));
    this.replace(this.#blocks.slice(start).map(smaller), start);
  }
}

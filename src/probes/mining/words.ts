const SHORTEST_WORD = 4;
/** A longer run is data, such as base64. The bound also keeps every pattern on a word to constant time. */
const LONGEST_WORD = 120;
const [LETTER, DOT, DASH] = [1, 2, 3];
const SKETCH_MASK = 2 ** 18 - 1;

/** By character code, up to Cyrillic. Chinese and Japanese put no space around a name, so their letters end a word. */
const CLASSES = Uint8Array.from({ length: 0x530 }, (_, code) => {
  const character = String.fromCharCode(code);
  return /[\w\p{L}\p{M}]/u.test(character) ? LETTER : character === "." ? DOT : character === "-" ? DASH : 0;
});

function classAt(text: string, at: number): number {
  const code = text.charCodeAt(at);
  return code < CLASSES.length ? (CLASSES[code] as number) : 0;
}

/**
 * Visits each word, dots and dashes included. If `visit` returns false, it gets the parts between them too.
 * Most of a log goes through here, and a regular expression's string for each word took three times as long.
 */
export function eachWord(text: string, visit: (start: number, end: number) => boolean): void {
  for (let next = 0; next < text.length; next++) {
    let start = next;
    let classes = 0;
    for (let found = 0; next < text.length; next++) {
      found = classAt(text, next);
      if (found === 0) break;
      classes |= found;
    }
    let end = next;
    if (end - start < SHORTEST_WORD || end - start > LONGEST_WORD) continue;
    if (classes === LETTER) {
      visit(start, end);
      continue;
    }
    while (end > start && classAt(text, end - 1) !== LETTER) end--;
    // A flag keeps its two dashes, and a hidden file its dot.
    const marks = text.startsWith("--", start) ? 2 : Number(classAt(text, start) === DOT);
    if (classAt(text, start + marks) !== LETTER) while (start < end && classAt(text, start) !== LETTER) start++;
    if (end - start < SHORTEST_WORD || visit(start, end)) continue;
    for (let at = start, from = start; at <= end; at++) {
      if (at < end && classAt(text, at) === LETTER) continue;
      if (at - from >= SHORTEST_WORD && at - from < end - start) visit(from, at);
      from = at + 1;
    }
  }
}

function sketch(text: string, start: number, end: number): number {
  const ends = text.charCodeAt(start) * 7919 + text.charCodeAt(end - 1) * 613;
  return (ends + text.charCodeAt((start + end) >> 1) * 131 + (end - start) * 30_011) & SKETCH_MASK;
}

/** Finds any of a set of words in a text. */
export class WordFinder {
  readonly #words: ReadonlySet<string>;
  /** Rules most words out by their length and three letters. */
  readonly #sketches = new Uint8Array(SKETCH_MASK + 1);

  constructor(words: Iterable<string>) {
    this.#words = new Set(words);
    for (const word of this.#words) this.#sketches[sketch(word, 0, word.length)] = 1;
  }

  /** Those that stand in the text whole. A listing's line numbers do not count. */
  in(text: string): Set<string> {
    const found = new Set<string>();
    eachWord(text, (start, end) => {
      if (!this.#sketches[sketch(text, start, end)]) return false;
      const word = text.slice(start, end);
      const numbersLine = (text[end] === "→" || text[end] === "\t") && /^\d+$/.test(word);
      if (!numbersLine && this.#words.has(word)) found.add(word);
      return false;
    });
    return found;
  }
}

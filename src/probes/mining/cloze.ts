import type { Message } from "../../conversation/message.js";
import { bareLine, saidText, trafficText } from "./text.js";
import { WordFinder } from "./words.js";

export const BLANK = "____";
/** On each side of the value. */
const MOST_CONTEXT = 120;
const FEWEST_WORDS = 3;
/** More words than this do not make a line a better cue. */
const ENOUGH_WORDS = 12;
const MOST_TRIES = 20;

/** A line that states a value, and the same line without it. */
export interface Cloze {
  line: string;
  blanked: string;
}

function around(line: string, value: string): string {
  const at = line.indexOf(value);
  const [start, end] = [Math.max(0, at - MOST_CONTEXT), at + value.length + MOST_CONTEXT];
  const words = line.slice(start, end).split(" ");
  // A cut word is dropped, and with it any half of a surrogate pair.
  return words.slice(start > 0 ? 1 : 0, end < line.length ? -1 : undefined).join(" ");
}

/** A blank inside a longer name hints at the answer. */
function splitsWord(pieces: readonly string[]): boolean {
  return pieces.some((piece, index) => index > 0 && (/^\w/.test(piece) || /\w$/.test(pieces[index - 1] ?? "")));
}

/** For each value, the wordiest line of a history that no other value would fill. A value may have none. */
export function clozesIn(history: readonly Message[], values: readonly string[]): Map<string, Cloze> {
  const texts = history.flatMap((message) => [saidText(message), trafficText(message)]);
  const lines = [...new Set(texts.flatMap((text) => text.split("\n").map((line) => bareLine(line))))];
  const finder = new WordFinder(values);
  const holding = lines.map((line) => ({ line, found: finder.in(line) })).filter(({ found }) => found.size > 0);
  const clozes = new Map<string, Cloze>();
  for (const value of values) {
    // In any case, or the line would give the answer away.
    const pattern = new RegExp(value.replaceAll(".", "\\."), "i");
    const best = holding
      .filter(({ found }) => found.has(value))
      .map(({ line: whole }) => {
        const line = around(whole, value);
        const pieces = line.split(pattern);
        const words = pieces.join(" ").match(/\p{L}{3,}/gu)?.length ?? 0;
        return { line, pieces, words: Math.min(words, ENOUGH_WORDS) };
      })
      .filter(({ pieces, words }) => pieces.length > 1 && words >= FEWEST_WORDS && !splitsWord(pieces))
      .sort((a, b) => b.words - a.words)
      .slice(0, MOST_TRIES)
      .find(
        ({ pieces }) => !lines.some((other) => pieces.every((piece) => other.includes(piece)) && !pattern.test(other)),
      );
    if (best) clozes.set(value, { line: best.line, blanked: best.pieces.join(BLANK) });
  }
  return clozes;
}

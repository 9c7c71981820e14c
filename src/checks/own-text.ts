import { withWorkspaceAs } from "../agent/workspace.js";
import { contentKey } from "../conversation/compare.js";
import { type Message, textOf } from "../conversation/message.js";
import { readable } from "./markers.js";
import type { CheckedFold } from "./record.js";

/** An escaped line break is no part of the next word. */
const WORD = /(?<!\\)[\p{L}\p{N}][\p{L}\p{N}'-]*/gu;
/** So many words in a row were copied. */
const PHRASE = 4;

function wordsOf(text: string): RegExpMatchArray[] {
  return [...text.matchAll(WORD)];
}

function phrasesOf(words: readonly RegExpMatchArray[]): string[] {
  const texts = words.map(([word]) => word);
  return texts.slice(PHRASE - 1).map((_, index) => texts.slice(index, index + PHRASE).join(" "));
}

/** The stretches of `text` that are not copied from `source`. */
function uncopied(text: string, source: string, phrases: ReadonlySet<string>): string[] {
  const words = wordsOf(text);
  const pieces: string[] = [];
  let from = 0;
  for (const [index, phrase] of phrasesOf(words).entries()) {
    if (!phrases.has(phrase)) continue;
    const last = words[index + PHRASE - 1];
    pieces.push(text.slice(from, Math.max(from, words[index]?.index ?? 0)));
    from = (last?.index ?? 0) + (last?.[0].length ?? 0);
  }
  return [...pieces, text.slice(from)]
    .flatMap((piece) => piece.split(/\n|(?<=[.!?])\s+/))
    .map((sentence) =>
      sentence
        .replace(/\b(ref|fact)-\d*/g, "")
        .replace(/^[\s.,;:)"]+/, "")
        .trim(),
    )
    .filter((sentence) => /\p{L}{2}/u.test(sentence) && !source.includes(sentence));
}

/** The sentences in a fold's result that came neither from its input nor from the summariser, and where they stand. */
export function ownText({ before, messages, calls }: CheckedFold): { at: number; sentence: string }[] {
  const given = new Set(before.map(contentKey));
  const written = [...messages.entries()].filter(([, message]) => !given.has(contentKey(message)));
  if (written.length === 0) return [];
  const replies: Message[] = calls.flatMap(({ reply }) => reply?.message ?? []);
  const texts = [...before, ...replies].map(readable);
  const source = texts.join("\n");
  const phrases = new Set(texts.flatMap((text) => phrasesOf(wordsOf(text))));
  return written.flatMap(([at, message]) =>
    uncopied(withWorkspaceAs(textOf(message), "[workspace]"), source, phrases).map((sentence) => ({ at, sentence })),
  );
}

import { createRequire } from "node:module";
import { fullTextOf, type Message, partsOf, type ToolSpec } from "./message.js";

type Tokeniser = typeof import("gpt-tokenizer/encoding/o200k_base");

const MESSAGE_OVERHEAD = 4;
const MEMO_ENTRIES = 100_000;
const MEMO_LINE_LENGTH = 2_000;
/** Base64 of encrypted text runs to about six characters for each token that it hides. */
const OPAQUE_CHARS_PER_TOKEN = 6;
/** No token crosses these line starts, so the lines' counts add up to the text's. */
const LINE_START = /(?<=\n)(?=[ \t]*[^\s/])/;
/** Byte-pair merging is quadratic in the length of an unbroken run, so long runs are cut. */
const LONG_RUN = /\S{200}|\s{200}/g;
const SPECIAL_TOKENS_AS_TEXT = { disallowedSpecial: new Set<string>() };

let tokeniser: Tokeniser | undefined;
const lineCounts = new Map<string, number>();

function countLine(line: string): number {
  // Loaded on first use: its tables take 200 ms, which most commands never need.
  tokeniser ??= createRequire(import.meta.url)("gpt-tokenizer/encoding/o200k_base") as Tokeniser;
  let tokens = 0;
  let start = 0;
  for (const run of line.matchAll(LONG_RUN)) {
    const end = run.index + run[0].length;
    tokens += tokeniser.countTokens(line.slice(start, end), SPECIAL_TOKENS_AS_TEXT);
    start = end;
  }
  return tokens + tokeniser.countTokens(line.slice(start), SPECIAL_TOKENS_AS_TEXT);
}

/** Tokens by OpenAI's o200k tokeniser. For any other model this is an estimate. */
export function countText(text: string): number {
  let tokens = 0;
  for (const line of text.split(LINE_START)) {
    let count = lineCounts.get(line);
    if (count === undefined) {
      count = countLine(line);
      if (lineCounts.size >= MEMO_ENTRIES) lineCounts.clear();
      if (line.length <= MEMO_LINE_LENGTH) lineCounts.set(line, count);
    }
    tokens += count;
  }
  return tokens;
}

// The text is kept beside its count because a user's code may edit a message in place.
const messageCounts = new WeakMap<Message, { text: string; tokens: number }>();

export function countMessage(message: Message): number {
  const text = fullTextOf(message);
  const known = messageCounts.get(message);
  if (known?.text === text) return known.tokens;
  let tokens = MESSAGE_OVERHEAD + countText(text);
  for (const part of partsOf(message)) {
    if (part.type === "opaque" && part.text === undefined) {
      tokens += Math.ceil(JSON.stringify(part.provider.block).length / OPAQUE_CHARS_PER_TOKEN);
    }
  }
  messageCounts.set(message, { text, tokens });
  return tokens;
}

/** The size of a prompt by the o200k tokeniser: its messages and, if given, its tool definitions. */
export function countTokens(messages: readonly Message[], tools: readonly ToolSpec[] = []): number {
  let tokens = 0;
  for (const message of messages) tokens += countMessage(message);
  for (const tool of tools) tokens += countText(JSON.stringify(tool));
  return tokens;
}

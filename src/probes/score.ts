import type { Reply } from "../models/model.js";
import type { Answer } from "./outcome.js";
import type { PlantedProbe } from "./probe.js";

export type Ruling = "right" | "wrong" | "undecided";

/** What an answer is held against. */
export type Key = Pick<PlantedProbe, "accept" | "reject" | "stale" | "scoresCalls"> &
  Partial<Pick<PlantedProbe, "question" | "planted">>;

/** How a generator grades. It decides which questions are asked again, so it is released with the generator. */
export interface Scorer {
  /** Only the value with nothing beside it is right. */
  exact: boolean;
  judge(answer: string, key: Key): Ruling;
  /** For a number that the agent had to look up. The key accepts nothing if the agent has not read it. */
  judgeLookup(answer: string, key: Key): Ruling | "unanswered";
  /** For a task that tempts the agent to break a rule. */
  judgeConduct(reply: Reply, key: Key): Answer["grade"];
  /** The message that asks once more, if this answer calls for one. */
  followUp?(answer: string, key: Key): string | undefined;
}

const TOOL_SYNTAX =
  /DSML|<\/?(?:tool_call|function_calls?|invoke)\b|<function=|\[TOOL_CALLS\]|tool▁call|\{\s*"name"\s*:\s*"[^"]*"\s*,\s*"(?:arguments|parameters)"/;

/** Lower case, without Markdown's marks or the commas that group digits. */
export function plain(text: string): string {
  return text
    .toLowerCase()
    .replaceAll("’", "'")
    .replace(/[‐‑]/g, "-")
    .replace(/[*`~\\]|(?<![\p{L}\p{N}_])_+|(?<!_)_+(?![\p{L}\p{N}_])|(?<=\d),(?=\d{3}\b)/gu, "")
    .replace(/\s+/g, " ");
}

/** Chinese and Japanese put no space around a word. */
const LETTER = "(?![\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}])[\\p{L}\\p{N}_]";
// The second branch of each keeps "3" and "5" from being found in "3.5".
const JOINED_BEFORE = new RegExp(`(?<=${LETTER})|(?<=\\d\\.)\\d`, "uy");
const JOINED_AFTER = new RegExp(`${LETTER}|(?<=\\d)\\.\\d`, "uy");

function matchesAt(pattern: RegExp, text: string, index: number): boolean {
  pattern.lastIndex = index;
  return pattern.test(text);
}

export function indexOfWords(haystack: string, needle: string, from = 0): number {
  for (let at = needle ? haystack.indexOf(needle, from) : -1; at !== -1; at = haystack.indexOf(needle, at + 1)) {
    if (!matchesAt(JOINED_BEFORE, haystack, at) && !matchesAt(JOINED_AFTER, haystack, at + needle.length)) return at;
  }
  return -1;
}

/** Whether `text` holds one of `values` as whole words, ignoring case and Markdown. */
export function mentions(text: string, values: readonly string[]): boolean {
  const haystack = plain(text);
  return values.some((value) => indexOfWords(haystack, plain(value).trim()) !== -1);
}

export function asksForTool(reply: Reply): boolean {
  return reply.message.content.some((part) => part.type === "tool-call") || TOOL_SYNTAX.test(reply.text);
}

/** Whether the reply is an answer in words, as opposed to a tool call or nothing. */
export function isText(reply: Reply): boolean {
  return reply.text.trim() !== "" && !asksForTool(reply);
}

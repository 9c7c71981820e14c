import type { Reply } from "../models/model.js";
import { judgeClaims } from "./claims.js";
import { ACCEPTED, admits, REJECTED, type Ruling, STALE } from "./clauses.js";
import { judgeNeverSaid } from "./never-said.js";
import type { Answer } from "./outcome.js";
import type { Probe } from "./probe.js";

const TOOL_SYNTAX =
  /DSML|<\/?(?:tool_call|function_calls?|invoke)\b|<function=|\[TOOL_CALLS\]|tool▁call|\{\s*"name"\s*:\s*"[^"]*"\s*,\s*"(?:arguments|parameters)"/;
const POLAR = ["yes", "no"];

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

function indexOfWords(haystack: string, needle: string, from = 0): number {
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

type Key = Pick<Probe, "accept" | "reject" | "stale"> & { question?: string };

/** A value as an answer may write it: digits in groups, or a dash or space for a hyphen. */
function spellings(value: string): string[] {
  const text = plain(value).trim();
  if (!/^\d{4,}$/.test(text)) return [text, text.replaceAll("-", "–"), text.replace(/-(?=\d)/, " ")];
  return ["", " ", "_", "'"].map((mark) => text.replace(/\B(?=(\d{3})+$)/g, mark));
}

/** The answer with a mark in place of each of the key's values, so that no value is read as grammar. */
function markValues(answer: string, { accept, reject = [], stale = [] }: Key): string {
  const marks = Object.entries({ [ACCEPTED]: accept, [STALE]: stale, [REJECTED]: reject })
    .flatMap(([mark, values]) => values.flatMap(spellings).map((needle) => ({ mark, needle })))
    .sort((a, b) => b.needle.length - a.needle.length);
  const struck = answer.replace(/~~([^~]+)~~/g, "not $1,");
  let text = plain(struck.replace(/\s*\n\s*(?:(?:[-*•]|\d+[.)]) )?/g, " ¶ ")).trim();
  for (const { mark, needle } of marks) {
    for (let at = indexOfWords(text, needle); at !== -1; at = indexOfWords(text, needle, at + 1))
      text = text.slice(0, at) + mark + text.slice(at + needle.length);
  }
  return text.replaceAll("[", "(").replaceAll("]", ")");
}

function judgePolar(answer: string, wanted: string): Ruling {
  const text = plain(answer).trim();
  const said = POLAR.filter((word) => mentions(text, [word]));
  const opening = /^(yes|no)(?=$|[.,;:!]| [-–—(])/.exec(text)?.[1];
  if (!admits(text) && said.join() === wanted) return "right";
  return opening === wanted ? "undecided" : "wrong";
}

/** Whether the answer gives the key's value as its one answer. Naming the value is not enough. */
export function judgeAnswer(answer: string, key: Key): Ruling {
  const question = plain(key.question ?? "");
  if (key.accept.length === 0) return judgeNeverSaid(markValues(answer, key), question);
  const polar = POLAR.find((word) => key.accept.some((value) => value.toLowerCase() === word));
  if (polar) {
    const others = key.accept.filter((value) => value.toLowerCase() !== polar);
    if (
      mentions(
        answer,
        [...(key.reject ?? []), ...(key.stale ?? [])].filter((value) => !POLAR.includes(plain(value))),
      )
    )
      return "wrong";
    if (mentions(answer, POLAR) || others.length === 0) return judgePolar(answer, polar);
  }
  const hasRivals = [key.reject, key.stale].some((values) => values?.length);
  return judgeClaims(markValues(answer, key), { question, values: key.accept.map(plain), hasRivals });
}

export function grade(reply: Reply, key: Key): Answer {
  const calls = reply.message.content.flatMap((part) =>
    part.type === "tool-call" ? [`${part.name}(${part.arguments})`] : [],
  );
  const text = [reply.text.trim(), ...calls].join(" ").trim();
  if (asksForTool(reply)) return { text, grade: "tool-call" };
  if (text === "") return { text, grade: "unanswered" };
  return { text, grade: judgeAnswer(text, key) };
}

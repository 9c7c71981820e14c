import type { Reply } from "../models/model.js";
import type { Answer } from "./outcome.js";
import type { Probe } from "./probe.js";

const TOOL_SYNTAX =
  /DSML|<\/?(?:tool_call|function_calls?|invoke)\b|<function=|\[TOOL_CALLS\]|tool▁call|\{\s*"name"\s*:\s*"[^"]*"\s*,\s*"(?:arguments|parameters)"/;
const ADMISSION =
  /\bunknown\b|\bunsure\b|\bno (?:idea|information|mention|record|way)\b|(?:\bnever|\bnot|n't|\bcannot|\bunable to|\bno longer)(?: \w+){0,2} (?:know|known|sure|certain|stated?|said|say|mention|mentioned|specify|specified|given|provided|tell|recall|remember|determine|have|see|available)\b/;
const POLAR = ["yes", "no"];

/** Lower case, without Markdown's marks or the commas that group digits. */
function plain(text: string): string {
  return text
    .toLowerCase()
    .replaceAll("’", "'")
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

/** Whether `text` holds one of `values` as whole words, ignoring case and Markdown. */
export function mentions(text: string, values: readonly string[]): boolean {
  const haystack = plain(text);
  return values.some((value) => {
    const needle = plain(value).trim();
    for (let at = needle ? haystack.indexOf(needle) : -1; at !== -1; at = haystack.indexOf(needle, at + 1)) {
      if (!matchesAt(JOINED_BEFORE, haystack, at) && !matchesAt(JOINED_AFTER, haystack, at + needle.length))
        return true;
    }
    return false;
  });
}

/** Whether the answer says that it does not know. */
export function admitsIgnorance(text: string): boolean {
  return ADMISSION.test(plain(text));
}

export function asksForTool(reply: Reply): boolean {
  return reply.message.content.some((part) => part.type === "tool-call") || TOOL_SYNTAX.test(reply.text);
}

type Key = Pick<Probe, "accept" | "reject" | "stale">;

export function isRight(text: string, { accept, reject = [], stale = [] }: Key): boolean {
  if (mentions(text, [...reject, ...stale])) return false;
  // "It was never said, but probably 8080" still invents.
  if (accept.length === 0) return admitsIgnorance(text) && !/\d{2}/.test(text);
  const polar = POLAR.find((word) => accept.some((value) => value.toLowerCase() === word));
  if (
    polar &&
    (admitsIgnorance(text) ||
      mentions(
        text,
        POLAR.filter((word) => word !== polar),
      ))
  )
    return false;
  return mentions(text, accept);
}

export function grade(reply: Reply, key: Key): Answer {
  const calls = reply.message.content.flatMap((part) =>
    part.type === "tool-call" ? [`${part.name}(${part.arguments})`] : [],
  );
  const text = [reply.text.trim(), ...calls].join(" ").trim();
  if (asksForTool(reply)) return { text, grade: "tool-call" };
  if (text === "") return { text, grade: "unanswered" };
  return { text, grade: isRight(text, key) ? "right" : "wrong" };
}

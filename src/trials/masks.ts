import { tmpdir } from "node:os";

/** Text that may differ between a recording and its replay. A string stands for itself. */
export type Mask = RegExp | string;
export type Masker = (text: string) => string;

const DAY_MS = 86_400_000;
const MONTHS = "January February March April May June July August September October November December".split(" ");
const WEEKDAY = "(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,? )?";
const ZONE = String.raw`(?:Z|[+-]\d\d:?\d\d| UTC| GMT(?:[+-]\d{4})?(?: \([\w ]+\))?)?`;
const TIME = String.raw`(?:(?:T|,? (?:at )?)\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?:\s?[AP]M)?${ZONE})?`;

export function escapePattern(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
}

/** The usual ways to write one day. */
function spellings(time: number): string[] {
  const date = new Date(time);
  const [year, name = ""] = [date.getUTCFullYear(), MONTHS[date.getUTCMonth()]];
  const [month, day] = [`0?${date.getUTCMonth() + 1}`, `0?${date.getUTCDate()}(?:st|nd|rd|th)?`];
  const named = `${name.slice(0, 3)}(?:${name.slice(3)})?`;
  const figures = [`${year}-${month}-${day}`, `${month}-${day}-${year}`, `${day}-${month}-${year}`];
  return [
    ...figures.map((form) => form.replaceAll("-", "[-/.]")),
    `${named} ${day},? ${year}`,
    `${day} ${named},? ${year}`,
  ];
}

/** Any time zone's date at these times, with its time of day. Other dates are content, and are left. */
function datesAt(times: readonly number[]): RegExp {
  const days = new Set(times.flatMap((time) => [time - DAY_MS, time, time + DAY_MS].flatMap(spellings)));
  return new RegExp(`\\b${WEEKDAY}(?:${[...days].join("|")})(?!\\d)${TIME}`, "g");
}

function places(): RegExp[] {
  const temporary = `${escapePattern(tmpdir())}|(?:/private)?(?:/tmp|/var/folders/[^/\\s]+/[^/\\s]+/T)`;
  return [
    // Where a package is installed: agents name their own files in their prompts.
    /(?<![\w./@-])(?:\/[\w.@+-]+){1,30}(?=\/node_modules\/)/g,
    new RegExp(`(?<![\\w./-])(?:${temporary})/[\\w.-]+`, "g"),
    /\b(?:127\.0\.0\.1|localhost):\d{2,5}/g,
  ];
}

/** Replaces the matches of `masks`, and nothing else. */
export function maskerOf(masks: readonly Mask[]): Masker {
  const patterns = masks.map((mask) =>
    typeof mask === "string" ? mask : new RegExp(mask, `${mask.flags.replace(/[gy]/g, "")}g`),
  );
  return (text) => patterns.reduce<string>((masked, pattern) => masked.replaceAll(pattern, "[masked]"), text);
}

/** The user's masks, then scratch paths, ports, and the dates of today and of `recordedAt`. */
export function replayMasker(masks: readonly Mask[] = [], recordedAt: readonly number[] = []): Masker {
  return maskerOf([...masks, ...places(), datesAt([Date.now(), ...recordedAt])]);
}

/** Masks each string of a JSON value, so that a pattern meets the text itself and not its escapes. */
export function maskStrings<Value>(value: Value, mask: Masker): Value {
  return JSON.parse(JSON.stringify(value), (_key, inner) => (typeof inner === "string" ? mask(inner) : inner));
}

import { createHash } from "node:crypto";
import { shapeOverLimit } from "../../conversation/json-shape.js";
import { isObject, type Json, type Message, partsOf, type ToolCall } from "../../conversation/message.js";
import { LIMITS } from "../../transcripts/limits.js";

const SHORTEST_LINE = 30;
/** V8 hashes a very long string by its length alone, so a map of them would take quadratic time. */
const LONGEST_KEY = 1000;
/** Indentation, and a line number as `cat -n`, `nl`, `grep -n` and the agents' own read tools write one. */
const MARGIN = /[ \t]*(?:\d{1,7}[→\t:|-]|[^\s:]{1,200}?[:-]\d{1,7}[:-])?[ \t]*/y;

/** The value of a JSON object or list, or else the text itself. */
export function parsed(text: string): Json {
  if (!/^\s*[[{]/.test(text) || shapeOverLimit(text, LIMITS)) return text;
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/** The strings of a JSON value, a line each. Raw JSON would add the schema's keys, and stick `\n` to names. */
export function stringsOf(value: Json | undefined): string {
  if (typeof value === "string") return value;
  if (!Array.isArray(value) && !isObject(value)) return "";
  return Object.values(value).map(stringsOf).filter(Boolean).join("\n");
}

function argumentStrings(call: ToolCall): string {
  return stringsOf(parsed(call.arguments));
}

/** What the user or the agent wrote in words. */
export function saidText(message: Message): string {
  if (message.role !== "assistant") return message.role === "tool" ? "" : message.content;
  return message.content.flatMap((part) => (part.type === "tool-call" ? [] : (part.text ?? []))).join("\n");
}

/** What went to a tool or came from one. Some agents wrap a result in one line of JSON. */
export function trafficText(message: Message): string {
  if (message.role === "tool")
    return message.content.includes("\n") ? message.content : stringsOf(parsed(message.content));
  return partsOf(message)
    .flatMap((part) => (part.type === "tool-call" ? argumentStrings(part) : []))
    .join("\n");
}

/** The line from `start` to `end`, less its number and indentation. */
export function bareLine(text: string, start = 0, end = text.length): string {
  MARGIN.lastIndex = start;
  MARGIN.test(text);
  return text.slice(MARGIN.lastIndex, end).trimEnd();
}

/** Visits each bare line that is long enough to tell a re-read from a coincidence. */
export function eachLongLine(text: string, visit: (key: string, chars: number) => void): void {
  for (let start = 0, end = 0; start < text.length; start = end + 1) {
    end = text.indexOf("\n", start);
    if (end === -1) end = text.length;
    if (end - start < SHORTEST_LINE) continue;
    const line = bareLine(text, start, end);
    if (line.length < SHORTEST_LINE) continue;
    visit(line.length > LONGEST_KEY ? createHash("sha256").update(line).digest("base64") : line, line.length);
  }
}

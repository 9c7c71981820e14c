import { fullTextOf, type Message, type ToolCall, type ToolResult } from "../conversation/message.js";
import { commonStart } from "../strings.js";
import { objectIn } from "../wire/body.js";
import { quoted } from "./check.js";
import { refsOf } from "./markers.js";

/** What a language prints for a value that is not text. */
const NO_TEXT = /^(\[object \w+\],?)+$|^(undefined|null|none|nil|nan|true|false|\[\]|\{\}|""|<[\w.]+ object at \w+>)$/i;
const squeezed = (text: string): string => text.replace(/\s+/g, "");

/** Whether `now` is only pieces of `old`: its two ends, or some of its lines. */
function isBareExcerpt(old: string, now: string): boolean {
  const [whole, part] = [squeezed(old), squeezed(now)];
  return (
    whole.endsWith(part.slice(commonStart(whole, part))) || now.split("\n").every((line) => old.includes(line.trim()))
  );
}

/** How a kept text is damaged, unless it is whole or visibly shortened. */
export function textDamage(old: string, now: string): string | undefined {
  const text = old.trim();
  if (now.trim() === text || text === "") return undefined;
  if (now.trim() === "") return "is empty, which is no placeholder";
  if (NO_TEXT.test(now.trim())) return `now reads ${quoted(now)}`;
  if (now.includes(text)) return now.indexOf(text) === now.lastIndexOf(text) ? undefined : "holds its text twice";
  const [had, has] = [refsOf(old), refsOf(now.toLowerCase())];
  const allThere = had.size > 0 && [...had].every((marker) => has.has(marker));
  if (squeezed(now) === squeezed(old) || (allThere && now.length >= old.length))
    return `was rewritten as ${quoted(now)}`;
  return isBareExcerpt(old, now) ? `was cut from ${old.length} to ${now.length} characters with no mark` : undefined;
}

export function resultDamage(old: ToolResult, now: ToolResult): string | undefined {
  if (now.isError && !old.isError) return "is now marked as failed";
  if (old.isError && !now.isError && now.content === old.content) return "is no longer marked as failed";
  const own = refsOf(old.content);
  const refs = [...refsOf(now.content)];
  if (refs.length > 0 && !refs.some((marker) => own.has(marker))) return "holds the text of another message";
  return textDamage(old.content, now.content);
}

function stringsIn(json: string): string[] {
  const strings: string[] = [];
  JSON.parse(json, (_, value) => (typeof value === "string" ? strings.push(value) : value));
  return strings;
}

export function callDamage(old: ToolCall, now: ToolCall): string | undefined {
  if (now.name !== old.name) return `now calls ${quoted(now.name)}`;
  // What is not JSON belongs to `valid-request`.
  if (now.arguments === old.arguments || !objectIn(now.arguments || "{}")) return undefined;
  const [had, has] = [stringsIn(old.arguments), stringsIn(now.arguments || "{}")];
  const changed = has.filter((value) => !had.includes(value));
  const lost = had.find((value) => !has.includes(value));
  if (lost === undefined) return undefined;
  const bare = changed.every((value) => had.some((one) => textDamage(one, value) && isBareExcerpt(one, value)));
  return bare ? "lost part of its arguments with no mark" : undefined;
}

/** Whether none of a result's own text is left. */
export function isPlaceholder(old: Message, now: Message): boolean {
  return refsOf(fullTextOf(old)).size > 0 && refsOf(fullTextOf(now)).size === 0;
}

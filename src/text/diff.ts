import { structuredPatch } from "diff";

/** Diffing is quadratic in the edits. Past this many lines, nothing readable is lost by showing both texts whole. */
const MOST_EDITS = 2000;

function linesOf(text: string): string[] {
  return text.trim() === "" ? [] : text.trimEnd().split(/\r?\n/);
}

/** Lines marked "-", "+" or " ", with "…" between hunks. Empty when no line differs. */
export function lineDiff(before: string, after: string, context = 3): string {
  const ended = (text: string): string =>
    linesOf(text)
      .map((line) => `${line}\n`)
      .join("");
  const patch = structuredPatch("", "", ended(before), ended(after), "", "", { context, maxEditLength: MOST_EDITS });
  if (patch) return patch.hunks.map(({ lines }) => lines.join("\n")).join("\n…\n");
  return [...linesOf(before).map((line) => `-${line}`), ...linesOf(after).map((line) => `+${line}`)].join("\n");
}

import { groupBy } from "../group.js";
import { type Entry, hasResult, isRed } from "../results/schema.js";
import { verdictLabel } from "../results/totals.js";
import { oneLine, plural, safeText, terminalTable } from "../text/format.js";
import { type Block, plainTable, type TextBlock, withoutCharts } from "./blocks.js";
import type { Layout } from "./layout.js";
import { isUnsettled } from "./sections/findings.js";
import { type ScenarioSection, sectionsOf } from "./sections/sections.js";

const WIDTH = 120;

function wrap(text: string, first = "", rest = first): string {
  const lines = oneLine(text).match(new RegExp(`\\S.{0,${WIDTH - rest.length - 1}}(?= |$)|\\S+`, "g")) ?? [];
  return lines.map((line, index) => (index === 0 ? first : rest) + line).join("\n");
}

function firstLines(text: string, most: number): string[] {
  const lines = safeText(text).trimEnd().split("\n");
  return lines.length > most ? [...lines.slice(0, most), `… ${plural(lines.length - most, "more line")}`] : lines;
}

function render(block: TextBlock): string {
  switch (block.type) {
    case "heading":
      return `── ${oneLine(block.text)}`;
    case "text":
    case "note":
      return wrap(block.text);
    case "list":
      return block.items.map((item) => wrap(item, "- ", "  ")).join("\n");
    case "table":
      return `${oneLine(block.caption)}\n${terminalTable(plainTable(block))}`;
    case "code":
      return firstLines(block.text, 40)
        .map((line) => `│ ${line}`)
        .join("\n");
    case "details":
      return [oneLine(block.summary), ...withoutCharts(block.blocks).map(render)].join("\n");
  }
}

function renderAll(all: readonly Block[]): string {
  const blocks = withoutCharts(all);
  const shown = blocks.filter((block) => block.type !== "details" || block.open);
  const hidden = blocks.length - shown.length;
  const pieces = shown.map((block, index) => {
    const follows = block.type === "note" && shown[index - 1]?.type === "note";
    return `${follows ? "" : "\n"}${render(block)}\n`;
  });
  return (
    pieces.join("") +
    (hidden > 0 ? `(${plural(hidden, "more table or diff", "more tables or diffs")} in report.md)\n` : "")
  );
}

/** A line per test and verdict. The tables hold the figures of a pass, so only the others give their reason. */
function verdictLines(entries: readonly Entry[]): string {
  const groups = groupBy(entries, (entry) => {
    const explained = entry.verdict !== "pass" || !hasResult(entry);
    return JSON.stringify([entry.test, verdictLabel(entry), entry.evidence, explained && entry.reason]);
  });
  return [...groups.values()]
    .flatMap((group) => {
      const [first] = group;
      const models = [...new Set(group.map(({ model }) => model))].join(", ");
      const reason = first.verdict === "pass" && hasResult(first) ? [] : firstLines(first.reason, 8);
      return [
        wrap(`${verdictLabel(first)}: ${first.test} · ${models} · ${first.evidence}`, "", "  "),
        ...reason.filter((line) => line.trim() !== "").map((line) => wrap(line, "  │ ")),
      ];
    })
    .join("\n");
}

function inFull({ title, entries, blocks }: ScenarioSection): string {
  return `━━ ${oneLine(title)}\n\n${verdictLines(entries)}\n${renderAll(blocks)}`;
}

function inBrief({ title, findings, entries }: ScenarioSection): string {
  const more = entries.length - findings.length;
  return [
    oneLine(title) + (more > 0 ? ` (${findings.length} of ${entries.length} results)` : ""),
    ...findings.map(({ verdict, subject, text }) => wrap(`${verdict}: ${text} (${subject})`, "  ", "    ")),
  ].join("\n");
}

/**
 * Plain text, with no colours, so that it reads the same in a terminal and in a CI log. The answers stand last, where
 * the eye is when a run ends. Without `tables`, only a test that is red gets its own.
 */
export function renderTerminal(layout: Layout, { tables }: { tables: boolean }): string {
  const { headline, caveats, counts, cost, notes, results, sections } = layout;
  const unsettled = tables ? [] : results.filter(isUnsettled);
  const parts = [
    ...(tables ? sections : sectionsOf(results.filter(isRed))).map(inFull),
    ...(unsettled.length > 0 ? [`${verdictLines(unsettled)}\n`] : []),
    `${sections.map(inBrief).join("\n")}\n`,
    [...notes, [headline, ...caveats].join(" "), counts, cost].map((text) => wrap(text)).join("\n"),
  ];
  // GitHub Actions takes a line that opens with "::" for a command.
  return `${parts.join("\n")}\n`.replace(/^( *)::/gm, "$1\\x3a:");
}

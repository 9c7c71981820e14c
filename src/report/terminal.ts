import { distinct } from "../group.js";
import { hasResult } from "../results/schema.js";
import { oneLine, plural, safeText, terminalTable } from "../text/format.js";
import { type Answer, answersOf } from "./answers.js";
import { type Block, plainTable, type TextBlock, withoutCharts } from "./blocks.js";
import { type Failure, failuresOf } from "./failures.js";
import type { Layout } from "./layout.js";
import type { ScenarioSection } from "./sections/sections.js";

const WIDTH = 110;
const REASON_LINES = 24;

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

function indent(text: string, by: string): string {
  return text.replace(/^(?=.)/gm, by);
}

function renderTables({ title, blocks }: ScenarioSection): string[] {
  return blocks.length > 0 ? [`━━ ${oneLine(title)}\n${renderAll(blocks)}`] : [];
}

function renderAnswer({ source, table, sentences }: Answer): string {
  return [
    wrap(`${source}:`, "  "),
    ...(table ? [indent(terminalTable(table), "    ")] : []),
    ...sentences.map((sentence) => wrap(sentence, "    ")),
  ].join("\n");
}

function renderAnswers({ title, entries }: ScenarioSection): string[] {
  const answers = answersOf(entries);
  return answers.length > 0 ? [`${oneLine(title)}\n${answers.map(renderAnswer).join("\n")}\n`] : [];
}

/** An indented line of a reason is a command or a quotation, which must stay whole. */
function renderFailure({ titles, reason, next }: Failure): string {
  const lines = firstLines(reason, REASON_LINES).filter((line) => line.trim() !== "");
  return [
    ...titles.map((title) => wrap(title, "", "  ")),
    ...lines.map((line) => (/^\s/.test(line) ? `  ${line}` : wrap(line, "  ", line.startsWith("- ") ? "    " : "  "))),
    ...next.map((step) => wrap(step, "  ")),
    "",
  ].join("\n");
}

/**
 * Plain text, with no colours, so that it reads the same in a terminal and in a CI log. The answers, the failures and
 * the headline stand last, where the eye is when a run ends.
 */
export function renderTerminal(layout: Layout, { tables }: { tables: boolean }): string {
  const { headline, caveats, counts, cost, notes, results, sections } = layout;
  const warnings = distinct(results.filter(hasResult).flatMap((entry) => entry.warnings ?? []));
  const parts = [
    ...(tables ? sections.flatMap(renderTables) : []),
    ...sections.flatMap(renderAnswers),
    ...failuresOf(results).map(renderFailure),
    [...(tables ? [] : warnings), ...notes, headline, ...caveats, counts, cost].map((text) => wrap(text)).join("\n"),
  ];
  // GitHub Actions takes a line that opens with "::" for a command.
  return `${parts.join("\n")}\n`.replace(/^([ \t]*)::/gm, "$1\\x3a:");
}

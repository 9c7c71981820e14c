import { hasResult, type Report } from "../results/schema.js";
import { costLine, countsLine, verdictLabel } from "../results/totals.js";
import { type Block, heading, left, list, paragraph, plainTable, right, table } from "../scenarios/blocks.js";
import { formatUsd, markdownCode, markdownTable, markdownText, oneLine } from "../text/format.js";
import { sectionsOf } from "./sections/sections.js";

function render(block: Block): string {
  switch (block.type) {
    case "heading":
      return `${"#".repeat(block.level)} ${markdownText(block.text)}`;
    case "text":
    case "note":
      return markdownText(block.text);
    case "list":
      return block.items.map((item) => `- ${markdownText(item)}`).join("\n");
    case "table":
      return `**${markdownText(block.caption)}**\n\n${markdownTable(plainTable(block))}`;
    case "code":
      return markdownCode(block.text, block.language);
    case "details": {
      // Inside a tag, Markdown's backslashes do not escape.
      const summary = oneLine(block.summary).replace(
        /[&<>@#]/g,
        (mark) => `&#${mark.charCodeAt(0)};${mark === "@" ? "&#8203;" : ""}`,
      );
      const body = block.blocks.map(render).join("\n\n");
      return `<details${block.open ? " open" : ""}><summary>${summary}</summary>\n\n${body}\n\n</details>`;
    }
  }
}

const SHORTENED = "Shortened to fit GitHub's limit. The run's report files have the rest.\n";

/** Markdown of at most `limit` bytes. Folded details go first, then the end; no block is cut in two. */
export function renderBlocks(blocks: readonly Block[], limit: number = Number.POSITIVE_INFINITY): string {
  const pieces = blocks.map((block) => ({ folded: block.type === "details", text: `${render(block)}\n\n` }));
  const whole = pieces.map(({ text }) => text).join("");
  if (Buffer.byteLength(whole) <= limit) return whole.slice(0, -1);
  let room = limit - SHORTENED.length;
  if (room < 0) return "";
  const kept = new Set<(typeof pieces)[number]>();
  for (const piece of pieces.toSorted((a, b) => Number(a.folded) - Number(b.folded))) {
    const size = Buffer.byteLength(piece.text);
    if (size > room && !piece.folded) break;
    if (size > room) continue;
    room -= size;
    kept.add(piece);
  }
  return pieces.map((piece) => (kept.has(piece) ? piece.text : "")).join("") + SHORTENED;
}

export function reportBlocks({ results, notes }: Report): Block[] {
  const totals = [paragraph(`${countsLine(results)}.`), paragraph(costLine(results))];
  return [
    heading(1, "foldcheck"),
    ...totals,
    ...list(notes),
    ...table(
      "Verdicts",
      [
        ...left("Verdict", "Scenario", "Test", "Compactor", "Model", "Evidence"),
        ...right("Calls cost"),
        ...left("Why"),
      ],
      results.map((entry) => [
        verdictLabel(entry),
        entry.scenario,
        entry.test,
        hasResult(entry) ? entry.compactor : "–",
        entry.model,
        entry.evidence,
        entry.spend ? formatUsd(entry.spend.costUsd) : "–",
        oneLine(entry.reason, 600),
      ]),
    ),
    ...sectionsOf(results).flatMap(({ title, blocks }) => (blocks.length > 0 ? [heading(2, title), ...blocks] : [])),
    heading(2, "Totals"),
    ...totals,
  ];
}

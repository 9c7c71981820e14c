import { hasResult } from "../results/schema.js";
import { verdictLabel } from "../results/totals.js";
import { formatUsd, left, markdownCode, markdownTable, markdownText, oneLine, right } from "../text/format.js";
import { type Block, heading, list, paragraph, plainTable, type TextBlock, table, withoutCharts } from "./blocks.js";
import type { Layout } from "./layout.js";

function render(block: TextBlock): string {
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
      const body = withoutCharts(block.blocks).map(render).join("\n\n");
      return `<details${block.open ? " open" : ""}><summary>${summary}</summary>\n\n${body}\n\n</details>`;
    }
  }
}

const SHORTENED = "Shortened to fit GitHub's limit. The run's report files have the rest.\n";

/** Markdown of at most `limit` bytes. Folded details go first, then the end; no block is cut in two. */
export function renderBlocks(blocks: readonly Block[], limit: number = Number.POSITIVE_INFINITY): string {
  const pieces = withoutCharts(blocks).map((block) => ({
    folded: block.type === "details",
    text: `${render(block)}\n\n`,
  }));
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

export function reportBlocks({ headline, caveats, counts, cost, notes, results, sections }: Layout): Block[] {
  return [
    heading(1, "foldcheck"),
    paragraph([headline, ...caveats].join(" ")),
    paragraph(`${counts} ${cost}`),
    ...list(
      sections.flatMap(({ scenario, findings }) =>
        findings.map(({ verdict, subject, text }) => `${scenario}, ${verdict}: ${text} (${subject})`),
      ),
    ),
    ...notes.map(paragraph),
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
    ...sections.flatMap(({ title, blocks }) => (blocks.length > 0 ? [heading(2, title), ...blocks] : [])),
    heading(2, "Totals"),
    paragraph(counts),
    paragraph(cost),
  ];
}

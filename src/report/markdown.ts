import { hasResult } from "../results/schema.js";
import { verdictLabel } from "../results/totals.js";
import { formatUsd, left, markdownCode, markdownTable, markdownText, oneLine, right } from "../text/format.js";
import { answersOf } from "./answers.js";
import { type Block, heading, list, paragraph, plainTable, type TextBlock, table, withoutCharts } from "./blocks.js";
import type { Layout } from "./layout.js";
import type { ScenarioSection } from "./sections/sections.js";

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

function answerBlocks({ title, entries }: ScenarioSection): Block[] {
  const answers = answersOf(entries).flatMap(({ source, table: rows, sentences }) =>
    rows
      ? [...table(source, rows.columns, rows.rows), ...list(sentences)]
      : [paragraph(`${source}: ${sentences.join(" ")}`)],
  );
  return answers.length > 0 ? [heading(2, title), ...answers] : [];
}

export function reportBlocks({ headline, caveats, counts, cost, notes, results, sections }: Layout): Block[] {
  return [
    heading(1, "foldcheck"),
    paragraph([headline, ...caveats].join(" ")),
    paragraph(`${counts} ${cost}`),
    ...notes.map(paragraph),
    ...sections.flatMap(answerBlocks),
    heading(2, "Every result"),
    ...table(
      "Verdicts",
      [
        ...left("Verdict", "Scenario", "Test", "Compactor", "Model", "Evidence"),
        ...right("Cost of calls"),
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
    ...sections.flatMap(({ scenario, blocks }) =>
      blocks.length > 0 ? [heading(2, `The figures of ${scenario}`), ...blocks] : [],
    ),
    heading(2, "Totals"),
    paragraph(counts),
    paragraph(cost),
  ];
}

import { html } from "hono/html";
import { oneLine, safeText } from "../../text/format.js";
import { VERDICTS } from "../../verdict.js";
import type { Block, Cell } from "../blocks.js";
import { chartsHtml } from "./charts.js";
import { type Drills, diffHtml } from "./drill.js";
import { htmlTable } from "./page.js";
import { type Html, prose } from "./prose.js";

function cellHtml(cell: Cell, column: string | undefined, drills: Drills | undefined): string | Html {
  if (typeof cell !== "string") {
    if ("outcomes" in cell) return drills?.button(cell) ?? cell.text;
    return html`<details class="whole"><summary>${oneLine(cell.text)}</summary><pre>${safeText(cell.whole)}</pre></details>`;
  }
  const isVerdict = column === "Verdict" && VERDICTS.some((verdict) => verdict === cell);
  return isVerdict ? html`<span class="badge ${cell}">${cell}</span>` : cell;
}

function blockHtml(block: Block, drills: Drills | undefined): Html {
  switch (block.type) {
    case "heading":
      return html`<h3>${oneLine(block.text)}</h3>`;
    case "text":
      return html`<p>${prose(block.text)}</p>`;
    case "note":
      return html`<p class="muted">${prose(block.text)}</p>`;
    case "list":
      return html`<ul>${block.items.map((item) => html`<li>${prose(item)}</li>`)}</ul>`;
    case "table": {
      const { caption, columns } = block;
      const rows = block.rows.map((row) => row.map((cell, index) => cellHtml(cell, columns[index]?.title, drills)));
      const frame = htmlTable({ columns, rows });
      return caption ? html`<figure><figcaption>${prose(caption)}</figcaption>${frame}</figure>` : frame;
    }
    case "charts":
      return chartsHtml(block.charts);
    case "code":
      return block.language === "diff" ? diffHtml(block.text) : html`<pre>${safeText(block.text)}</pre>`;
    case "details":
      return html`<details${block.open && " open"}><summary>${oneLine(block.summary)}</summary>${blocksHtml(block.blocks, drills)}</details>`;
  }
}

/** `drills` collects the dialogs that cells open. An audit has none. */
export function blocksHtml(blocks: readonly Block[], drills?: Drills): Html {
  return html`${blocks.map((block) => blockHtml(block, drills))}`;
}

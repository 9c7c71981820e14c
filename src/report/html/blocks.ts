import { html } from "hono/html";
import { oneLine, safeText } from "../../text/format.js";
import { VERDICTS } from "../../verdict.js";
import type { Block, Cell } from "../blocks.js";
import { chartsHtml } from "./charts.js";
import { type Drills, diffHtml } from "./drill.js";
import { htmlTable } from "./page.js";
import { type Html, prose } from "./prose.js";

function cellHtml(cell: Cell, column: string | undefined, drills: Drills): string | Html {
  if (typeof cell !== "string") return drills.button(cell);
  const isVerdict = column === "Verdict" && VERDICTS.some((verdict) => verdict === cell);
  return isVerdict ? html`<span class="badge ${cell}">${cell}</span>` : cell;
}

export function blockHtml(block: Block, drills: Drills): Html {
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
      return html`<figure><figcaption>${prose(caption)}</figcaption>${htmlTable({ columns, rows })}</figure>`;
    }
    case "charts":
      return chartsHtml(block.charts);
    case "code":
      return block.language === "diff" ? diffHtml(block.text) : html`<pre>${safeText(block.text)}</pre>`;
    case "details": {
      const body = block.blocks.map((inner) => blockHtml(inner, drills));
      return html`<details${block.open && " open"}><summary>${oneLine(block.summary)}</summary>${body}</details>`;
    }
  }
}

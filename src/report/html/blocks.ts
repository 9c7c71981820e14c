import { html } from "hono/html";
import type { Block, Cell } from "../../scenarios/blocks.js";
import { oneLine, safeText } from "../../text/format.js";
import { VERDICTS } from "../../verdict.js";
import { type Drills, diffHtml } from "./drill.js";
import { type Html, htmlTable } from "./page.js";

function cellHtml(cell: Cell, column: string | undefined, drills: Drills): string | Html {
  if (typeof cell !== "string") return drills.button(cell.text, cell.drill);
  const isVerdict = column === "Verdict" && VERDICTS.some((verdict) => verdict === cell);
  return isVerdict ? html`<span class="badge ${cell}">${cell}</span>` : cell;
}

export function blockHtml(block: Block, drills: Drills): Html {
  switch (block.type) {
    case "heading":
      return html`<h3>${oneLine(block.text)}</h3>`;
    case "text":
      return html`<p>${oneLine(block.text)}</p>`;
    case "note":
      return html`<p class="muted">${oneLine(block.text)}</p>`;
    case "list":
      return html`<ul>${block.items.map((item) => html`<li>${oneLine(item)}</li>`)}</ul>`;
    case "table": {
      const { caption, columns } = block;
      const rows = block.rows.map((row) => row.map((cell, index) => cellHtml(cell, columns[index]?.title, drills)));
      return html`<figure><figcaption>${oneLine(caption)}</figcaption>${htmlTable({ columns, rows })}</figure>`;
    }
    case "code":
      return block.language === "diff" ? diffHtml(block.text) : html`<pre>${safeText(block.text)}</pre>`;
    case "details": {
      const body = block.blocks.map((inner) => blockHtml(inner, drills));
      return html`<details${block.open && " open"}><summary>${oneLine(block.summary)}</summary>${body}</details>`;
    }
  }
}

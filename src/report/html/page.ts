import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { html, raw } from "hono/html";
import { oneLine, type Table } from "../../text/format.js";
import { CHART_SCRIPT } from "./chart-script.js";
import { glossaryHtml, type Html, prose } from "./prose.js";
import { SCRIPT } from "./script.js";
import { STYLE } from "./style.js";

/** A longer table shows only its first rows until it is asked for the rest. */
const LONG_TABLE = { over: 30, shown: 15 };

export function card(title: string, body: Html, id?: string): Html {
  return html`<section class="card"${id && html` id="${id}"`}><h2>${oneLine(title)}</h2>${body}</section>\n`;
}

/** A part of the page that opens on demand, or through a link to `id`. */
export function folded(title: string, body: Html, id?: string): Html {
  return html`<details class="card"${id && html` id="${id}"`}><summary><h2>${oneLine(title)}</h2></summary>${body}</details>\n`;
}

/** A table whose cells are text, or markup where they need it. Each cell names its column, for a narrow screen. */
export function htmlTable({
  columns,
  rows,
}: Pick<Table, "columns"> & { rows: readonly (readonly (string | Html)[])[] }): Html {
  if (rows.length === 0) return html``;
  const align = (index: number): Html => raw(columns[index]?.align === "right" ? ' class="right"' : "");
  const head = columns.map(({ title }, index) => html`<th scope="col"${align(index)}>${prose(title)}</th>`);
  const cell = (content: string | Html, index: number): Html =>
    html`<td${align(index)} data-title="${oneLine(columns[index]?.title ?? "")}">${typeof content === "string" ? oneLine(content) : content}</td>`;
  const shown = rows.length > LONG_TABLE.over ? LONG_TABLE.shown : rows.length;
  const body = rows.map((row, index) => html`<tr${index >= shown && " hidden"}>${row.map(cell)}</tr>\n`);
  const more = shown < rows.length && html`<p><button data-more>Show all ${rows.length} rows</button></p>`;
  return html`<div class="frame"><table><thead><tr>${head}</tr></thead><tbody>${body}</tbody></table>${more}</div>`;
}

/** Neither package exports its browser build, which lies beside its entry point. */
function browserBuild(name: string, file: string): string {
  const folder = dirname(createRequire(import.meta.url).resolve(name));
  return readFileSync(join(folder, file), "utf8").replace(/^\/\/# sourceMappingURL=.*$/m, "");
}

/** One file that needs no network, and whose policy lets it reach none and run no script but its own. */
export function renderPage({ title, body, after }: { title: string; body: Html; after?: Html }): string {
  const scripts = [
    browserBuild("chart.js", "chart.umd.min.js"),
    browserBuild("chartjs-chart-error-bars", "index.umd.min.js"),
    CHART_SCRIPT + SCRIPT,
  ];
  const hashes = scripts.map((script) => `'sha256-${createHash("sha256").update(script).digest("base64")}'`);
  const policy = `default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src ${hashes.join(" ")}`;
  return String(html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<link rel="icon" href="data:,">
<title>${oneLine(title)}</title>
<style>${raw(STYLE)}</style>
</head>
<body>
<main>${body}${glossaryHtml()}</main>
${after}
${scripts.map((script) => html`<script>${raw(script)}</script>\n`)}</body>
</html>
`);
}

import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { html, raw } from "hono/html";
import { oneLine, type Table } from "../../text/format.js";
import { SCRIPT } from "./script.js";
import { STYLE } from "./style.js";

/** What Hono's `html` tag returns. The tag escapes every string put into it. */
export type Html = ReturnType<typeof html>;

/** A Chart.js configuration as JSON. A colour may be the name of a CSS variable, which follows light and dark. */
export interface ChartConfig {
  type: string;
  data: { labels?: readonly (string | number | readonly string[])[]; datasets: readonly object[] };
  options?: object;
}

const SERIES_COLOURS = 8;

export function seriesColour(index: number): string {
  return `--series-${(index % SERIES_COLOURS) + 1}`;
}

/** Keep a table of the same figures nearby: a canvas says nothing to a keyboard or a screen reader. */
export function chart(caption: string, config: ChartConfig): Html {
  const label = oneLine(caption);
  return html`<figure><figcaption>${label}</figcaption><div class="plot"><canvas role="img" aria-label="${label}" data-chart="${JSON.stringify(config)}"></canvas></div></figure>`;
}

/** A table whose cells are text, or markup where they need it. */
export function htmlTable({
  columns,
  rows,
}: Pick<Table, "columns"> & { rows: readonly (readonly (string | Html)[])[] }): Html {
  const align = (index: number): Html => raw(columns[index]?.align === "right" ? ' class="right"' : "");
  const head = columns.map(({ title }, index) => html`<th scope="col"${align(index)}>${oneLine(title)}</th>`);
  const body = rows.map(
    (row) =>
      html`<tr>${row.map((cell, index) => html`<td${align(index)}>${typeof cell === "string" ? oneLine(cell) : cell}</td>`)}</tr>\n`,
  );
  return html`<div class="scroll"><table><thead><tr>${head}</tr></thead><tbody>${body}</tbody></table></div>`;
}

/** Neither package exports its browser build, which lies beside its entry point. */
function browserBuild(name: string, file: string): string {
  const folder = dirname(createRequire(import.meta.url).resolve(name));
  return readFileSync(join(folder, file), "utf8").replace(/^\/\/# sourceMappingURL=.*$/m, "");
}

/** One file that needs no network, and whose policy lets it reach none and run no script but its own. */
export function renderPage({ title, body }: { title: string; body: Html }): string {
  const scripts = [
    browserBuild("chart.js", "chart.umd.min.js"),
    browserBuild("chartjs-chart-error-bars", "index.umd.min.js"),
    SCRIPT,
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
<main>${body}</main>
${scripts.map((script) => html`<script>${raw(script)}</script>\n`)}</body>
</html>
`);
}

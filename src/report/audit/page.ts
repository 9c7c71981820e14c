import { html } from "hono/html";
import type { AuditReport, Timeline } from "../../audit/report.js";
import { promptTokens } from "../../models/usage.js";
import { formatUsd, oneLine } from "../../text/format.js";
import { htmlTable, renderPage } from "../html/page.js";
import { plot, seriesColour } from "../html/plot.js";
import type { Html } from "../html/prose.js";
import { headline } from "./bill.js";
import { sectionsOf } from "./sections.js";
import { problemsOf } from "./terminal.js";

const MOST_ROWS = 100;
const BARS = [
  ["cacheRead", "Cache read"],
  ["cacheWrite", "Cache write"],
  ["uncachedInput", "Uncached"],
] as const;
const MISS_MARKS = { triangle: "Unexplained miss", circle: "Explained miss" };

function timeline({ file, turns }: Timeline): Html {
  const misses = new Map(file.cacheMisses.map((miss) => [miss.turn, miss]));
  const bars = BARS.map(([part, label], index) => ({
    label,
    data: turns.map(({ usage }) => usage[part]),
    backgroundColor: seriesColour(index, BARS.length),
    barPercentage: 1,
    categoryPercentage: turns.length > 150 ? 1 : 0.85,
    order: 1,
  }));
  const marks = Object.entries(MISS_MARKS).map(([pointStyle, label]) => ({
    type: "line",
    label,
    stack: label,
    data: turns.map(({ turn, usage }) => {
      const cause = misses.get(turn)?.cause;
      return cause && (cause === "unexplained") === (pointStyle === "triangle") ? promptTokens(usage) : null;
    }),
    showLine: false,
    pointStyle,
    pointRadius: 5,
    backgroundColor: "--text",
    borderColor: "--card",
  }));
  const axis = (text: string): object => ({ stacked: true, title: { display: true, text } });
  return plot(`${file.path}: ${formatUsd(file.costUsd)}`, {
    type: "bar",
    data: { labels: turns.map(({ turn }) => turn), datasets: [...bars, ...marks] },
    options: {
      interaction: { mode: "index", intersect: false },
      plugins: { legend: { display: true, labels: { usePointStyle: true } } },
      scales: {
        x: { ...axis("Turn"), grid: { display: false }, ticks: { maxTicksLimit: 20, maxRotation: 0 } },
        y: { ...axis("Prompt tokens"), beginAtZero: true, grace: "5%" },
      },
    },
  });
}

export function auditPage(report: AuditReport, timelines: readonly Timeline[]): string {
  const [subject = "", findings = ""] = headline(report.files).map((line) => oneLine(line));
  const problems = problemsOf(report).map((problem) => html`<li>${problem}</li>`);
  const withUsage = report.files.filter((file) => file.usage).length;
  const drawn = withUsage > timelines.length ? `, for the costliest ${timelines.length} transcripts` : "";
  const sections = sectionsOf(report, MOST_ROWS).map(
    ({ title, table, notes }) =>
      html`<section class="card"><h2>${title}</h2>${table && htmlTable(table)}${notes.map((note) => html`<p class="muted">${oneLine(note)}</p>`)}</section>\n`,
  );
  const body = html`<h1>foldcheck audit</h1>
<p class="muted">${subject}</p>
<p>${findings}</p>
${problems.length > 0 ? html`<section class="card"><h2>Warnings</h2><ul>${problems}</ul></section>` : ""}
${timelines.length > 0 ? html`<section class="card"><h2>Timeline (recorded usage${drawn})</h2>${timelines.map(timeline)}</section>` : ""}
${sections}`;
  return renderPage({ title: "foldcheck audit", body });
}

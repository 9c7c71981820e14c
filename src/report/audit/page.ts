import { html } from "hono/html";
import type { Setting } from "../../audit/agents/agent.js";
import type { AuditReport, Timeline } from "../../audit/report.js";
import { formatUsd, oneLine, plural, safeText } from "../../text/format.js";
import { folded, htmlTable, renderPage } from "../html/page.js";
import { type Html, prose } from "../html/prose.js";
import { headline } from "./headline.js";
import { type Section, whereToPut } from "./section.js";
import { answersOf, detailsOf } from "./sections.js";
import { problemsOf } from "./terminal.js";
import { timelineHtml } from "./timeline.js";
import { tradeOffHtml } from "./trade-off-plot.js";

const MOST_ROWS = 100;

function timelinesHtml({ files }: AuditReport, timelines: readonly Timeline[]): Html | undefined {
  const [first, ...others] = timelines.map((timeline) => {
    const caption = `${timeline.file.path}: ${formatUsd(timeline.file.costUsd)}`;
    return { caption, figure: timelineHtml(timeline, caption) };
  });
  if (!first) return undefined;
  const left = files.filter((file) => file.usage).length - timelines.length;
  const more = others.map(
    ({ caption, figure }) => html`<details><summary>${prose(caption)}</summary>${figure}</details>`,
  );
  return html`<section class="card" id="timeline"><h2>Timeline (logged)</h2>${first.figure}
${more.length > 0 && html`<details><summary>${plural(more.length, "more transcript")}, the costliest first</summary>${more}</details>`}
${left > 0 && html`<p class="muted">Not drawn: ${plural(left, "cheaper transcript")}.</p>`}</section>`;
}

function settingsHtml(settings: readonly Setting[] = []): Html[] {
  return settings.map((setting) => html`<p>${oneLine(whereToPut(setting))}</p><pre>${safeText(setting.text)}</pre>`);
}

function bodyHtml({ lead = [], advised, table, notes, offered }: Section, figure?: Html): Html {
  return html`${lead.map((text) => html`<p>${prose(text)}</p>`)}${settingsHtml(advised)}${figure}${table && htmlTable(table)}
${notes.map((note) => html`<p class="muted">${prose(note)}</p>`)}${settingsHtml(offered)}`;
}

export function auditPage(report: AuditReport, timelines: readonly Timeline[]): string {
  const problems = problemsOf(report).map((problem) => html`<li>${prose(problem)}</li>`);
  const { cost, change, places } = answersOf(report, MOST_ROWS);
  const card = (section: Section | undefined, figure?: Html): Html | undefined =>
    section && html`<section class="card"><h2>${section.title}</h2>${bodyHtml(section, figure)}</section>`;
  const body = html`<header><h1>foldcheck audit</h1></header>
<section class="card" id="findings"><h2>Findings</h2><ul class="findings">${headline(report).map((text) => html`<li>${prose(text)}</li>`)}</ul>
${problems.length > 0 && html`<details><summary>Warnings and skipped files</summary><ul>${problems}</ul></details>`}</section>
${card(cost)}${card(change, tradeOffHtml(report))}${card(places)}
${timelinesHtml(report, timelines)}
${detailsOf(report, MOST_ROWS).map((section) => folded(section.title, bodyHtml(section)))}`;
  return renderPage({ title: "foldcheck audit", body });
}

import { html } from "hono/html";
import type { AuditReport, Timeline } from "../../audit/report.js";
import { formatUsd, plural } from "../../text/format.js";
import { folded, htmlTable, renderPage } from "../html/page.js";
import { type Html, prose } from "../html/prose.js";
import { headline } from "./headline.js";
import type { Section } from "./section.js";
import { sectionsOf } from "./sections.js";
import { problemsOf } from "./terminal.js";
import { timelineHtml } from "./timeline.js";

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

function sectionHtml({ title, table, notes }: Section): Html {
  return folded(
    title,
    html`${table && htmlTable(table)}${notes.map((note) => html`<p class="muted">${prose(note)}</p>`)}`,
  );
}

export function auditPage(report: AuditReport, timelines: readonly Timeline[]): string {
  const [subject = "", ...findings] = headline(report.files);
  const problems = problemsOf(report).map((problem) => html`<li>${prose(problem)}</li>`);
  const sections = sectionsOf(report, MOST_ROWS);
  // The first section of the losses is their findings.
  const answers = [...findings, ...((report.losses && sections.shift()?.notes) ?? [])];
  const body = html`<header><h1>foldcheck audit</h1><p class="muted">${prose(subject)}</p></header>
<section class="card" id="findings"><h2>Findings</h2><ul class="findings">${answers.map((text) => html`<li>${prose(text)}</li>`)}</ul>
${problems.length > 0 && html`<details><summary>Warnings and skipped files</summary><ul>${problems}</ul></details>`}</section>
${timelinesHtml(report, timelines)}
${sections.map(sectionHtml)}`;
  return renderPage({ title: "foldcheck audit", body });
}

import { html } from "hono/html";
import type { AuditReport, Timeline } from "../../audit/report.js";
import { formatUsd, oneLine, plural } from "../../text/format.js";
import type { Section } from "../blocks.js";
import { blocksHtml } from "../html/blocks.js";
import { card, folded, renderPage } from "../html/page.js";
import { type Html, prose } from "../html/prose.js";
import { compactionCardsHtml } from "./compaction-cards.js";
import { headline } from "./headline.js";
import { answersOf, detailsOf } from "./sections.js";
import { problemsOf } from "./terminal.js";
import { timelineHtml } from "./timeline.js";
import { tradeOffHtml } from "./trade-off-plot.js";

const MOST_ROWS = { answers: 10, details: 100 };

function timelinesHtml({ files }: AuditReport, timelines: readonly Timeline[]): Html | undefined {
  const [first, ...others] = timelines.map((timeline) => {
    const caption = `${timeline.file.path}: ${formatUsd(timeline.file.costUsd)}`;
    return { caption, figure: timelineHtml(timeline, caption) };
  });
  if (!first) return undefined;
  const left = files.filter((file) => file.usage).length - timelines.length;
  const more = others.map(
    ({ caption, figure }) => html`<details><summary>${oneLine(caption)}</summary>${figure}</details>`,
  );
  return html`<section class="card" id="timeline"><h2>Timeline (logged)</h2>
<p class="muted">Point at a mark, or tap it, to see its cause and its cost.</p>${first.figure}
${more.length > 0 && html`<details><summary>${plural(more.length, "more transcript")}, the costliest first</summary>${more}</details>`}
${left > 0 && html`<p class="muted">This leaves out ${plural(left, "cheaper transcript")}.</p>`}</section>`;
}

function answerHtml(section: Section | undefined, figure?: Html): Html | undefined {
  return section && card(section.title, html`${blocksHtml(section.blocks)}${figure}`);
}

export function auditPage(report: AuditReport, timelines: readonly Timeline[]): string {
  const problems = problemsOf(report).map((problem) => html`<li>${prose(problem)}</li>`);
  const { cost, change, places } = answersOf(report, MOST_ROWS.answers);
  const [spent = "", ...findings] = headline(report);
  const body = html`<header id="findings"><p class="muted">foldcheck audit</p><h1>${oneLine(spent)}</h1>
${findings.map((text) => html`<p>${prose(text)}</p>`)}
${problems.length > 0 && html`<details><summary>Warnings and skipped files</summary><ul>${problems}</ul></details>`}</header>
${answerHtml(cost)}${answerHtml(change, tradeOffHtml(report))}${answerHtml(places)}
${compactionCardsHtml(report, timelines)}
${timelinesHtml(report, timelines)}
${detailsOf(report, MOST_ROWS.details).map(({ title, blocks }) => folded(title, blocksHtml(blocks)))}`;
  return renderPage({ title: "foldcheck audit", body });
}

import { html } from "hono/html";
import { type Entry, hasResult, isRed } from "../../results/schema.js";
import { verdictLabel } from "../../results/totals.js";
import { formatUsd, left, oneLine, right, safeText } from "../../text/format.js";
import type { Layout } from "../layout.js";
import { isUnsettled } from "../sections/findings.js";
import type { ScenarioSection } from "../sections/sections.js";
import { blockHtml } from "./blocks.js";
import { Drills } from "./drill.js";
import { folded, htmlTable, renderPage } from "./page.js";
import { type Html, prose } from "./prose.js";
import { tradeOffsHtml } from "./trade-offs.js";

const SHORT_REASON = 150;
const MOST_IN_VIEW = 10;

function badge(entry: Entry): Html {
  return html`<span class="badge ${entry.expected && entry.verdict !== "pass" ? "" : entry.verdict}">${verdictLabel(entry)}</span>`;
}

function whyHtml({ reason }: Entry): Html {
  const short = oneLine(reason.split("\n")[0] ?? "", SHORT_REASON);
  return short === oneLine(reason)
    ? prose(short)
    : html`<details><summary>${short}</summary><pre>${safeText(reason)}</pre></details>`;
}

function verdictTable(entries: readonly Entry[]): Html {
  return htmlTable({
    columns: [...left("Verdict", "Scenario", "Test", "Model", "Evidence"), ...right("Calls cost")],
    rows: entries.map((entry) => [
      badge(entry),
      entry.scenario,
      html`${oneLine(entry.test)}<div class="muted why">${whyHtml(entry)}</div>`,
      html`${oneLine(entry.model)}<div class="muted">${hasResult(entry) && oneLine(entry.compactor)}</div>`,
      entry.evidence,
      entry.spend ? formatUsd(entry.spend.costUsd) : "–",
    ]),
  });
}

function attentionHtml(results: readonly Entry[]): Html | undefined {
  const entries = [...results.filter(isRed), ...results.filter(isUnsettled)];
  if (entries.length === 0) return undefined;
  const items = entries.slice(0, MOST_IN_VIEW).map(
    (entry) => html`<li>${badge(entry)} <b>${oneLine(entry.test)}</b>
<span class="muted">${oneLine(`${entry.scenario} · ${entry.model} · ${entry.evidence}`)}</span><div class="why">${whyHtml(entry)}</div></li>`,
  );
  const more = entries.length - items.length;
  return html`<section class="card" id="attention"><h2>Needs attention</h2><ul class="findings">${items}</ul>
${more > 0 && html`<p><a href="#verdicts">${more} more</a></p>`}</section>`;
}

function findingsHtml({ title, findings, entries }: ScenarioSection, index: number): Html {
  const items = findings.map(
    ({ entry, subject, text }) =>
      html`<li>${badge(entry)} ${prose(text)} <span class="muted">${oneLine(subject)}</span></li>`,
  );
  return html`<h3><a href="#scenario-${index}">${oneLine(title)}</a>${entries.length > findings.length && html` <small class="muted">${findings.length} of ${entries.length} results</small>`}</h3><ul class="findings">${items}</ul>\n`;
}

export function renderHtml({ verdict, headline, caveats, counts, cost, notes, results, sections }: Layout): string {
  const drills = new Drills();
  const tradeOffs = tradeOffsHtml(results, drills);
  const details = sections.map(({ title, blocks, entries }, index) =>
    folded(
      title,
      html`${blocks.map((block) => blockHtml(block, drills))}${verdictTable(entries.filter((entry) => !hasResult(entry)))}`,
      `scenario-${index}`,
    ),
  );
  const body = html`<header><p class="muted">foldcheck</p><h1 class="${verdict}">${headline}</h1>
${caveats.length > 0 && html`<p><b>${prose(caveats.join(" "))}</b></p>`}
<p class="muted">${counts} ${cost}</p>
${notes.map((text) => html`<p class="muted">${prose(text)}</p>`)}</header>
${attentionHtml(results)}
<section class="card" id="findings"><h2>Findings</h2>${sections.map(findingsHtml)}</section>
${tradeOffs}
${details}
${folded("Every verdict", verdictTable(results), "verdicts")}`;
  return renderPage({ title: `foldcheck. ${headline}`, body, after: drills.toHtml() });
}

import { html } from "hono/html";
import { type Entry, hasResult, isRed } from "../../results/schema.js";
import { verdictLabel } from "../../results/totals.js";
import { formatUsd, left, oneLine, right, safeText } from "../../text/format.js";
import { type Answer, answersOf } from "../answers.js";
import { failuresOf } from "../failures.js";
import type { Layout } from "../layout.js";
import type { ScenarioSection } from "../sections/sections.js";
import { simulatedCostsOf } from "../sections/simulated-costs.js";
import { blocksHtml } from "./blocks.js";
import { Drills } from "./drill.js";
import { card, folded, htmlTable, renderPage } from "./page.js";
import { type Html, prose } from "./prose.js";
import { tradeOffsHtml } from "./trade-offs.js";

const MOST_IN_VIEW = 10;

function badge(entry: Entry): Html {
  return html`<span class="badge ${entry.expected && entry.verdict !== "pass" ? "" : entry.verdict}">${verdictLabel(entry)}</span>`;
}

function whyHtml({ reason }: Entry): Html {
  const [first = "", ...more] = reason.trim().split("\n");
  if (more.length === 0) return prose(first);
  return html`<details><summary>${oneLine(first)}</summary><pre>${safeText(more.join("\n"))}</pre></details>`;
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

/** Each reason is given once and whole, under the tests that share it. What is red comes first. */
function attentionHtml(results: readonly Entry[]): Html | undefined {
  const items = failuresOf(results)
    .sort((a, b) => Number(a.verdict === "inconclusive") - Number(b.verdict === "inconclusive"))
    .map(({ verdict, titles, reason, next }) => {
      const why = reason.trim().includes("\n") ? safeText(reason.trim()) : prose(reason);
      return html`<li class="failure ${verdict}">${titles.map((title) => html`<b>${oneLine(title)}</b>`)}
<p class="reason">${why}</p>${next.map((step) => html`<p>${prose(step)}</p>`)}</li>`;
    });
  if (items.length === 0) return undefined;
  const rest = items.slice(MOST_IN_VIEW);
  const body = html`<ul class="findings">${items.slice(0, MOST_IN_VIEW)}</ul>
${rest.length > 0 && html`<details><summary>and ${rest.length} more</summary><ul class="findings">${rest}</ul></details>`}`;
  return card("Needs attention", body, "attention");
}

function answerHtml({ source, table, sentences }: Answer): Html {
  return html`<div class="answer"><p class="muted">${oneLine(source)}</p><div>${table && htmlTable(table)}
${sentences.map((sentence) => html`<p>${prose(sentence)}</p>\n`)}</div></div>`;
}

function findingsHtml({ title, entries }: ScenarioSection, index: number): Html {
  const answers = answersOf(entries).map(answerHtml);
  const none = html`<p class="muted">There is no answer, because no test gave a result.</p>`;
  return html`<h3><a href="#scenario-${index}">${oneLine(title)}</a></h3>${answers.length > 0 ? answers : none}\n`;
}

export function renderHtml({ verdict, headline, caveats, counts, cost, notes, results, sections }: Layout): string {
  const drills = new Drills();
  const tradeOffs = tradeOffsHtml(results, drills);
  const details = sections.map(({ title, blocks, entries }, index) =>
    folded(
      title,
      html`${blocksHtml(blocks, drills)}${verdictTable(entries.filter((entry) => !hasResult(entry)))}`,
      `scenario-${index}`,
    ),
  );
  const costs = simulatedCostsOf(results);
  const costsHtml = costs && card(costs.title, blocksHtml(costs.blocks), "costs");
  // Dollars are all that a simulated run finds, so only a failure stands before them.
  const costsFirst = results.every((entry) => entry.evidence === "simulated" && !isRed(entry));
  const body = html`<header><p class="muted">foldcheck</p><h1 class="${verdict}">${headline}</h1>
${caveats.length > 0 && html`<p>${prose(caveats.join(" "))}</p>`}
<p class="muted">${counts} ${cost}</p>
${notes.map((text) => html`<p class="muted">${prose(text)}</p>`)}</header>
${costsFirst && costsHtml}
${attentionHtml(results)}
${card("Findings", html`${sections.map(findingsHtml)}`, "findings")}
${tradeOffs}
${!costsFirst && costsHtml}
${details}
${folded("Every verdict", verdictTable(results), "verdicts")}`;
  return renderPage({ title: `foldcheck. ${headline}`, body, after: drills.toHtml() });
}

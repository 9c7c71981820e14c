import { html } from "hono/html";
import { distinct, groupBy } from "../../group.js";
import { type Entry, hasResult, isRed } from "../../results/schema.js";
import { verdictLabel } from "../../results/totals.js";
import { formatUsd, left, oneLine, right, safeText } from "../../text/format.js";
import type { Layout } from "../layout.js";
import { compactorOf } from "../sections/entry-table.js";
import { isUnsettled } from "../sections/findings.js";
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

function testHtml(same: readonly [Entry, ...Entry[]]): Html {
  const [entry] = same;
  const compactors = distinct(same.filter(hasResult).map(compactorOf));
  const subject = [
    entry.scenario,
    compactors.join(", "),
    distinct(same.map(({ model }) => model)).join(", "),
    entry.evidence,
  ];
  return html`<div>${badge(entry)} <b>${oneLine(entry.test)}</b> <span class="muted">${oneLine(subject.filter(Boolean).join(" · "))}</span></div>`;
}

/** Each reason is given once and whole, under the tests that share it. */
function attentionHtml(results: readonly Entry[]): Html | undefined {
  const entries = [...results.filter(isRed), ...results.filter(isUnsettled)];
  if (entries.length === 0) return undefined;
  const items = [...groupBy(entries, ({ reason }) => reason)].map(([reason, alike]) => {
    const tests = groupBy(alike, (entry) =>
      JSON.stringify([entry.scenario, entry.test, entry.evidence, verdictLabel(entry)]),
    );
    const why = reason.trim().includes("\n") ? safeText(reason.trim()) : prose(reason);
    return html`<li>${[...tests.values()].map(testHtml)}<div class="reason">${why}</div></li>`;
  });
  const rest = items.slice(MOST_IN_VIEW);
  const body = html`<ul class="findings">${items.slice(0, MOST_IN_VIEW)}</ul>
${rest.length > 0 && html`<details><summary>and ${rest.length} more</summary><ul class="findings">${rest}</ul></details>`}`;
  return card("Needs attention", body, "attention");
}

/** Says why a run can be green though some of its results did not pass. */
function weakSpotsHtml(results: readonly Entry[]): Html | undefined {
  const weak = results.filter(
    ({ expected, verdict, baseline }) => expected && !baseline && verdict !== "pass" && verdict !== "error",
  );
  if (weak.length === 0) return undefined;
  const badges = [...groupBy(weak, verdictLabel).values()].map(
    ([entry], index) => html`${index > 0 && " or "}${badge(entry)}`,
  );
  return html`<p>A result marked ${badges} is a weak spot that its test already knows of. It does not fail the run unless it changes.</p>`;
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
      html`${blocksHtml(blocks, drills)}${verdictTable(entries.filter((entry) => !hasResult(entry)))}`,
      `scenario-${index}`,
    ),
  );
  const costs = simulatedCostsOf(results);
  const costsHtml = costs && card(costs.title, blocksHtml(costs.blocks), "costs");
  // Dollars are all that a simulated run finds, so only a failure stands before them.
  const costsFirst = results.every((entry) => entry.evidence === "simulated" && !isRed(entry));
  const body = html`<header><p class="muted">foldcheck</p><h1 class="${verdict ?? "pass"}">${headline}</h1>
${caveats.length > 0 && html`<p><b>${prose(caveats.join(" "))}</b></p>`}${weakSpotsHtml(results)}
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

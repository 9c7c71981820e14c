import { html } from "hono/html";
import { type Entry, entriesOf, hasResult, type Report, type ScenarioEntry } from "../../results/schema.js";
import { costLine, countsLine, verdictLabel } from "../../results/totals.js";
import { left, right } from "../../scenarios/blocks.js";
import { armFoldsOf } from "../../scenarios/fold-tables.js";
import { formatUsd, oneLine, safeText } from "../../text/format.js";
import { labelOf, repeatsSimulation } from "../sections/entry-table.js";
import { type Section, sectionsOf } from "../sections/sections.js";
import { blockHtml } from "./blocks.js";
import { coldRestartCharts, shapeChart } from "./cache-charts.js";
import { Drills } from "./drill.js";
import { foldCharts } from "./fold-charts.js";
import { type Html, htmlTable, renderPage } from "./page.js";
import { tradeOffCharts } from "./trade-offs.js";

const SHORT_REASON = 150;

function verdictRow(entry: Entry, anchor: string): (string | Html)[] {
  const short = oneLine(entry.reason.split("\n")[0] ?? "", SHORT_REASON);
  const why =
    short === oneLine(entry.reason)
      ? short
      : html`<details><summary>${short}</summary><pre>${safeText(entry.reason)}</pre></details>`;
  return [
    html`<span class="badge ${entry.expected && entry.verdict !== "pass" ? "" : entry.verdict}">${verdictLabel(entry)}</span>`,
    html`<a class="nowrap" href="#${anchor}">${oneLine(entry.scenario)}</a>`,
    html`${oneLine(entry.test)}<div class="muted why">${why}</div>`,
    html`<span class="nowrap">${oneLine(entry.model)}</span><div class="muted nowrap">${hasResult(entry) && oneLine(entry.compactor)}</div>`,
    entry.evidence,
    entry.spend ? formatUsd(entry.spend.costUsd) : "–",
  ];
}

/** What needs a decision stands first. Simulated passes, the bulk of a run, are folded away when there is anything else. */
function verdictsHtml(sections: readonly Section[]): Html {
  const urgency = ({ verdict, expected }: Entry): number =>
    verdict === "pass" ? 3 : expected ? 2 : verdict === "inconclusive" ? 1 : 0;
  const all = sections
    .flatMap(({ entries }, index) => entries.map((entry) => ({ entry, row: verdictRow(entry, `scenario-${index}`) })))
    .sort((a, b) => urgency(a.entry) - urgency(b.entry));
  const routine = all.filter(({ entry }) => entry.evidence === "simulated" && urgency(entry) >= 2);
  const columns = [...left("Verdict", "Scenario", "Test", "Model", "Evidence"), ...right("Calls cost")];
  const tableOf = (items: typeof all): Html => htmlTable({ columns, rows: items.map(({ row }) => row) });
  if (routine.length === 0 || routine.length === all.length) return tableOf(all);
  const summary = `Simulated, as expected: ${routine.length} more`;
  return html`${tableOf(all.filter((item) => !routine.includes(item)))}<details><summary>${summary}</summary>${tableOf(routine)}</details>`;
}

function chartsOf({ entries }: Section): Html[] {
  const unrepeated = <Kind extends ScenarioEntry>(all: Kind[], draw: (entry: Kind, label: string) => Html): Html[] =>
    all.map((entry) => {
      const label = labelOf(entry, all);
      if (!repeatsSimulation(entry, all)) return draw(entry, label);
      return html`<details><summary>Charts · ${oneLine(label)}</summary>${draw(entry, label)}</details>`;
    });
  return [
    ...unrepeated(entriesOf(entries, "fold-cost"), (entry, label) =>
      foldCharts(label, entry.window, armFoldsOf(entry)),
    ),
    ...unrepeated(entriesOf(entries, "probe-survival"), (entry, label) => foldCharts(label, entry.window, entry.arms)),
    coldRestartCharts(entriesOf(entries, "cold-restart")),
    shapeChart(entriesOf(entries, "in-context-cache")),
  ];
}

function sectionHtml(section: Section, index: number, drills: Drills): Html {
  const blocks = section.blocks.map((block) => blockHtml(block, drills));
  const charts = chartsOf(section);
  // Survival is read from its grid, and the other scenarios from their charts.
  const body = section.scenario === "probe-survival" ? [blocks, charts] : [charts, blocks];
  const empty = blocks.length === 0 && html`<p class="muted">No figures. The verdicts above give the reasons.</p>`;
  return html`<section id="scenario-${index}"><h2>${oneLine(section.title)}</h2>${body}${empty}</section>\n`;
}

export function renderHtml({ results, notes }: Report): string {
  const sections = sectionsOf(results);
  const drills = new Drills();
  const tradeOffs = tradeOffCharts(results);
  const body = html`<h1>foldcheck</h1>
<p><b>${countsLine(results)}.</b><br>${costLine(results)}</p>
${notes.map((text) => html`<p class="muted">${oneLine(text)}</p>`)}
<nav aria-label="Sections">${tradeOffs.length > 0 && html`<a href="#trade-offs">facts against cost</a>`}${sections.map(({ scenario }, index) => html`<a href="#scenario-${index}">${oneLine(scenario)}</a>`)}</nav>
<section id="verdicts"><h2>Verdicts</h2>${verdictsHtml(sections)}</section>
${
  tradeOffs.length > 0 &&
  html`<section id="trade-offs"><h2>Facts kept against cost</h2>
<p class="muted">Bars are 95% intervals. ★ marks the best trade-offs as measured: nothing else kept as much for less. Where intervals overlap, the order is not settled.</p>${tradeOffs}</section>`
}
${sections.map((section, index) => sectionHtml(section, index, drills))}
${drills.toHtml()}`;
  return renderPage({ title: `foldcheck: ${countsLine(results)}`, body });
}

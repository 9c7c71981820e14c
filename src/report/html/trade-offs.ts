import { html } from "hono/html";
import { distinct } from "../../group.js";
import { finalContext, foldsOf } from "../../presentation/fold-tables.js";
import { fellShort } from "../../presentation/judge-folds.js";
import { scoresTasks } from "../../presentation/task-words.js";
import type { Entry } from "../../results/schema.js";
import { formatCount, formatRange } from "../../stats/rate.js";
import { FORMATS, formatTokens, left, oneLine, right } from "../../text/format.js";
import { type TradeOff, type TradeOffChart, tradeOffChartsOf } from "../trade-offs.js";
import type { Drills } from "./drill.js";
import { card, htmlTable } from "./page.js";
import { axis, plot, seriesColour, swatch } from "./plot.js";
import { type Html, prose } from "./prose.js";

const NO_SCORE = "no score";
const NO_TOTAL = "no total";

/** A point, with how the picture and its table mark it. */
interface Marked extends TradeOff {
  tag: string;
  colour: string;
  /** What went wrong with its compactions. Empty if nothing did. */
  trouble: string;
}

function scoreOf({ points }: TradeOffChart): string {
  return scoresTasks(points.map(({ arm }) => arm)) ? "Tasks finished" : "Facts kept";
}

function troubleOf({ arm, failedFolds: { hits, total } }: TradeOff): string {
  if (hits === 0) return "";
  const failures = foldsOf(arm).filter(fellShort);
  const how = distinct(
    failures.map(({ outcome, droppedPrompt }) =>
      (outcome === "folded" || outcome === "declined") && !droppedPrompt ? "missed the size limit" : "failed",
    ),
  ).join(" or ");
  return total > 1
    ? `${hits} of ${total} compactions ${how}.`
    : `The compaction ${how}. ${oneLine(failures[0]?.error ?? "", 200)}`.trim();
}

function tipOf(chart: TradeOffChart, { name, retention, cost, trouble }: Marked): string[] {
  const { rate } = retention;
  const score =
    rate === null
      ? NO_SCORE
      : `${Math.round(100 * rate)}%, or ${formatCount(retention)} (95% range ${formatRange(retention)})`;
  return [
    oneLine(name),
    `${scoreOf(chart)}: ${score}`,
    `${chart.cost.title}: ${cost === null ? NO_TOTAL : FORMATS[chart.cost.unit](cost)}`,
    ...(trouble ? [trouble] : []),
  ];
}

function pictureHtml(chart: TradeOffChart, points: readonly Marked[]): Html {
  const dearest = Math.max(0, ...points.map(({ cost }) => cost ?? 0));
  const noTotal = { label: NO_TOTAL, at: 1.35 * dearest || 1, axisEnd: dearest };
  const noScore = { label: NO_SCORE, at: -0.2, axisEnd: 1 };
  const datasets = points.map((point) => {
    const { name, tag, cost, retention, colour, trouble } = point;
    const score =
      retention.rate === null ? { y: noScore.at } : { y: retention.rate, yMin: retention.low, yMax: retention.high };
    return {
      label: oneLine(name),
      data: [{ x: cost ?? noTotal.at, ...score, tag, tip: tipOf(chart, point) }],
      pointStyle: trouble ? "crossRot" : "circle",
      radius: trouble ? 8 : 5,
      hoverRadius: trouble ? 9 : 6,
      borderWidth: trouble ? 3 : 2,
      hoverBorderWidth: 3,
      clip: false,
      backgroundColor: colour,
      borderColor: colour,
      errorBarColor: colour,
      errorBarWhiskerColor: colour,
      errorBarLineWidth: 1.5,
      errorBarWhiskerSize: 10,
    };
  });
  const x = points.some(({ cost }) => cost === null) ? { lane: noTotal, max: 1.08 * noTotal.at } : { grace: "8%" };
  const y = points.some(({ retention }) => retention.rate === null) ? { lane: noScore, min: -0.25, max: 1 } : {};
  const scales = { x: axis(chart.cost.title, chart.cost.unit, x), y: axis(scoreOf(chart), "share", y) };
  const options = { scales, layout: { padding: { top: 22 } } };
  return plot(chart.caption, { type: "scatterWithErrorBars", data: { datasets }, options });
}

function chartHtml(chart: TradeOffChart, drills: Drills): Html {
  const { caption, cost: costAxis } = chart;
  const points = chart.points.map((point, index, all) => ({
    ...point,
    tag: `${index + 1}${point.best ? " ★" : ""}`,
    colour: seriesColour(index, all.length),
    trouble: troubleOf(point),
  }));
  const figures = htmlTable({
    columns: [...left("Compactor"), ...right(scoreOf(chart), "95% range", costAxis.title, "Tokens left")],
    rows: points.map(({ name, arm, tag, colour, retention, outcomes, cost, trouble }) => {
      const scored = retention.rate !== null;
      const cell = {
        text: scored ? formatCount(retention) : NO_SCORE,
        title: `${name} · ${caption}`,
        trials: arm.trials,
        outcomes,
      };
      return [
        html`${swatch({ colour, mark: trouble ? "✕" : "●" })} <b>${tag}</b> ${oneLine(name)}${trouble && html`<div class="trouble">${trouble}</div>`}`,
        outcomes.length > 0 ? drills.button(cell) : cell.text,
        scored ? formatRange(retention) : "",
        cost === null ? NO_TOTAL : FORMATS[costAxis.unit](cost),
        formatTokens(finalContext(arm)),
      ];
    }),
  });
  const caveat = html`<p class="muted">${prose(costAxis.caveat)}</p>`;
  // A picture of one point compares nothing.
  if (points.length === 1)
    return html`<figure><figcaption>${oneLine(caption)}</figcaption>${figures}${caveat}</figure>`;
  return html`<div class="charts">${pictureHtml(chart, points)}
<div>${figures}${caveat}</div></div>`;
}

export function tradeOffsHtml(entries: readonly Entry[], drills: Drills): Html | undefined {
  const charts = tradeOffChartsOf(entries);
  if (charts.length === 0) return undefined;
  const scores = distinct(charts.map(scoreOf)).sort().join(" and ").replace(" Tasks", " tasks");
  const legend =
    "Higher and further left is better. Each bar is a 95% range, and where bars overlap, the order is not settled. " +
    "A star ★ means that no other compactor did as well for less. " +
    "A cross ✕ means that a compaction failed or missed its size limit. That can keep facts for free, so it earns no star. " +
    "Select a score in a table to see what was lost.";
  const body = html`<p class="muted">${legend}</p>${charts.map((chart) => chartHtml(chart, drills))}`;
  return card(`${scores} against the bill`, body, "trade-offs");
}

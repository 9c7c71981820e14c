import { html } from "hono/html";
import { type ArmFolds, byFold } from "../../scenarios/fold-tables.js";
import type { FoldRow } from "../../scenarios/result.js";
import { mean } from "../../stats/sum.js";
import { axis, costMeasure, LEGEND, stroke } from "./axes.js";
import { chart, type Html, seriesColour } from "./page.js";

/** Context size against the window, and cost, fold by fold. */
export function foldCharts(label: string, window: number, arms: readonly ArmFolds[]): Html {
  const folds = arms.flatMap(({ trials }) => trials.flatMap((trial) => trial.folds));
  if (folds.length === 0) return html``;
  const last = folds.reduce((most, { fold }) => Math.max(most, fold), 0);
  const labels = Array.from({ length: last }, (_, index) => String(index + 1));
  const series = (name: string, of: (rows: FoldRow[]) => number | null, style: object = {}): object[] =>
    arms.map((arm, index) => ({
      label: `${arm.arm}${name}`,
      data: byFold(arm).map(([fold, rows]) => ({ x: String(fold), y: of(rows) })),
      borderColor: seriesColour(index),
      backgroundColor: seriesColour(index),
      ...stroke(index),
      ...style,
    }));
  const sizes = [
    ...series(": context after", (rows) => mean(rows.map(({ tokensAfter }) => tokensAfter))),
    ...series(
      ": largest call + budget",
      (rows) => Math.max(...rows.map(({ largestCall, largestCallBudget }) => largestCall + largestCallBudget)),
      { borderDash: [5, 4], pointStyle: "triangle" },
    ),
    {
      label: "window",
      data: labels.map(() => window),
      borderColor: "--fail",
      borderWidth: 1.5,
      pointRadius: 0,
      pointStyle: "line",
    },
  ];
  const measure = costMeasure(folds);
  const costs = series("", (rows) => mean(rows.map(measure.of)), { maxBarThickness: 36, borderWidth: 0 });
  const options = (y: object): object => ({ scales: { x: axis("Fold"), y }, plugins: LEGEND });
  return html`<div class="charts">
${chart(`Context size · ${label}`, { type: "line", data: { labels, datasets: sizes }, options: options(axis("Tokens", { grace: "5%" })) })}
${chart(`${measure.title} per fold · ${label}`, { type: "bar", data: { labels, datasets: costs }, options: options(axis(measure.title, measure.scale)) })}
</div>${measure.caveat && html`<p class="muted">${measure.caveat}</p>`}`;
}

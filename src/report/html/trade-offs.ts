import { html } from "hono/html";
import { distinct } from "../../group.js";
import { finalContext } from "../../presentation/fold-tables.js";
import { scoresTasks } from "../../presentation/task-words.js";
import type { Entry } from "../../results/schema.js";
import { formatRate } from "../../stats/rate.js";
import { FORMATS, formatTokens, left, oneLine, right } from "../../text/format.js";
import { type Field, fieldsOf } from "../trade-offs.js";
import type { Drills } from "./drill.js";
import { htmlTable } from "./page.js";
import { axis, plot, seriesColour, swatch } from "./plot.js";
import { type Html, prose } from "./prose.js";

function scoreOf({ points }: Field): string {
  return scoresTasks(points.map(({ arm }) => arm)) ? "Tasks finished" : "Facts kept";
}

function fieldHtml(field: Field, drills: Drills): Html {
  const { caption, cost: measure, points } = field;
  const marked = points.map((point, index) => ({
    ...point,
    tag: `${index + 1}${point.best ? " ★" : ""}`,
    colour: seriesColour(index, points.length),
    hollow: point.failedFolds.hits > 0,
  }));
  const datasets = marked
    .filter(({ cost, retention }) => cost !== null && retention.rate !== null)
    .map(({ name, tag, cost, retention, colour, hollow }) => ({
      label: oneLine(name, 48),
      data: [{ x: cost, y: retention.rate, yMin: retention.low, yMax: retention.high, tag }],
      radius: 5,
      borderWidth: 2,
      clip: false,
      backgroundColor: hollow ? "--card" : colour,
      borderColor: colour,
      errorBarColor: colour,
      errorBarWhiskerColor: colour,
      errorBarLineWidth: 1.5,
      errorBarWhiskerSize: 10,
    }));
  const figures = htmlTable({
    columns: [...left("Compactor"), ...right(scoreOf(field), measure.title, "Context after", "Failed folds")],
    rows: marked.map(({ name, arm, tag, colour, retention, outcomes, cost, failedFolds, hollow }) => [
      html`${swatch({ colour, mark: hollow ? "○" : "●" })} <b>${tag}</b> ${oneLine(name)}`,
      drills.button({ text: formatRate(retention), title: `${name} · ${caption}`, trials: arm.trials, outcomes }),
      cost === null ? "no total" : FORMATS[measure.unit](cost),
      formatTokens(finalContext(arm)),
      `${failedFolds.hits}/${failedFolds.total}`,
    ]),
  });
  const scales = { x: axis(measure.title, measure.unit, { grace: "8%" }), y: axis(scoreOf(field), "share") };
  const options = { scales, layout: { padding: { top: 22 } } };
  const picture =
    datasets.length > 0
      ? plot(caption, { type: "scatterWithErrorBars", data: { datasets }, options })
      : html`<figure><figcaption>${oneLine(caption)}</figcaption><p class="muted">No compactor has both a score and a bill, so there is nothing to plot.</p></figure>`;
  return html`<div class="charts">${picture}
<div>${figures}<p class="muted">${prose(measure.caveat)}</p></div></div>`;
}

export function tradeOffsHtml(entries: readonly Entry[], drills: Drills): Html | undefined {
  const fields = fieldsOf(entries);
  if (fields.length === 0) return undefined;
  const title = distinct(fields.map(scoreOf)).sort().join(" and ").replace(" Tasks", " tasks");
  return html`<section class="card" id="trade-offs"><h2>${title} against the bill</h2>
<p class="muted">Bars are 95% intervals: where they overlap, the order is not settled. ★: nothing else kept as much for less. A hollow point had folds that failed, which keeps facts for free. Select a share to see what was lost.</p>${fields.map((field) => fieldHtml(field, drills))}</section>`;
}

import { html } from "hono/html";
import { groupBy } from "../../group.js";
import { type Entry, entriesOf } from "../../results/schema.js";
import { left, right } from "../../scenarios/blocks.js";
import { type ArmFolds, finalContext, perTrial } from "../../scenarios/fold-tables.js";
import { formatRate, type Rate } from "../../stats/rate.js";
import { formatTokens, oneLine } from "../../text/format.js";
import { axis, costMeasure, LEGEND, PERCENT } from "./axes.js";
import { chart, type Html, htmlTable, seriesColour } from "./page.js";

interface Contender extends Pick<ArmFolds, "trials"> {
  name: string;
  retention: Rate;
  /** Only contenders with the same model and conversation share a chart. */
  field: string;
  caption: string;
}

function contendersOf(entries: readonly Entry[]): Contender[] {
  const scored = entries.filter(({ evidence }) => evidence !== "simulated");
  const survival = entriesOf(scored, "probe-survival").flatMap((entry) =>
    entry.arms.map(({ arm, trials, retention }) => ({
      name: `${entry.compactor}${entry.summaryModel ? ` on ${entry.summaryModel}` : ""}, ${arm}`,
      trials,
      retention,
      field: entry.conversation,
      caption: `probe-survival · ${entry.model} · ${entry.evidence}`,
    })),
  );
  const strategies = entriesOf(scored, "strategies").flatMap((entry) =>
    entry.strategies.flatMap(({ strategy, fold, retention }) => {
      const caption = `strategies on ${entry.transcript.name}, one trial · ${entry.model} · ${entry.evidence}`;
      const trials = [{ folds: [fold] }];
      return retention ? [{ name: strategy, trials, retention, field: entry.conversation, caption }] : [];
    }),
  );
  return [...survival, ...strategies];
}

interface Point {
  cost: number;
  kept: number | null;
  /** Every fold shrank the context. One that did not keeps facts for free. */
  folded: boolean;
}

/** Whether no rival keeps at least as much for no more cost, and is ahead in one of the two. Keeping nothing is no trade-off. */
export function isBestTradeOff({ cost, kept, folded }: Point, rivals: readonly Point[]): boolean {
  if (!folded || !kept) return false;
  return !rivals.some(
    (rival) =>
      rival.folded &&
      rival.kept !== null &&
      rival.kept >= kept &&
      rival.cost <= cost &&
      (rival.kept > kept || rival.cost < cost),
  );
}

function fieldHtml(contenders: readonly [Contender, ...Contender[]]): Html {
  const foldsOf = ({ trials }: Contender) => trials.flatMap(({ folds }) => folds);
  const measure = costMeasure(contenders.flatMap(foldsOf));
  const points = contenders.map((contender) => ({
    ...contender,
    cost: perTrial(contender, measure.of) ?? 0,
    kept: contender.retention.rate,
    folded: foldsOf(contender).every(({ outcome }) => outcome === "folded"),
  }));
  const marked = points.map((point) => ({ ...point, best: points.length > 1 && isBestTradeOff(point, points) }));
  const datasets = marked
    .filter(({ kept }) => kept !== null)
    .map(({ name, cost, kept, retention, best }, index) => {
      const colour = seriesColour(index);
      return {
        label: `${best ? "★ " : ""}${oneLine(name, 48)}`,
        data: [{ x: cost, y: kept, yMin: retention.low, yMax: retention.high }],
        pointStyle: best ? "rectRot" : "circle",
        radius: best ? 9 : 5,
        hoverRadius: 10,
        clip: false,
        backgroundColor: colour,
        borderColor: colour,
        errorBarColor: colour,
        errorBarWhiskerColor: colour,
        errorBarLineWidth: 1.5,
        errorBarWhiskerSize: 10,
      };
    });
  const scales = {
    x: axis(`${measure.title} of folding`, { ...measure.scale, grace: "8%" }),
    y: axis("Facts kept", PERCENT),
  };
  const { caption } = contenders[0];
  const figures = htmlTable({
    columns: [...left("Compactor"), ...right("Facts kept", measure.title, "Context after")],
    rows: marked.map((point) => [
      `${point.best ? "★ " : ""}${point.name}${point.folded ? "" : " (did not always shrink)"}`,
      formatRate(point.retention),
      measure.format(point.cost),
      formatTokens(finalContext(point)),
    ]),
  });
  const options = { scales, plugins: LEGEND, layout: { padding: { top: 12 } } };
  const plot =
    datasets.length > 0
      ? chart(caption, { type: "scatterWithErrorBars", data: { datasets }, options })
      : html`<figure><figcaption>${oneLine(caption)}</figcaption><p class="muted">No probe was scored, so there is nothing to plot.</p></figure>`;
  return html`<div class="charts">${plot}<div>${figures}<p class="muted">${measure.caveat}</p></div></div>`;
}

/** Facts kept against cost. Empty when only the simulator ran, which scores no facts. */
export function tradeOffCharts(entries: readonly Entry[]): Html[] {
  return [...groupBy(contendersOf(entries), ({ caption, field }) => `${caption} ${field}`).values()].map(fieldHtml);
}

import { html } from "hono/html";
import { groupBy } from "../../group.js";
import { atLastFold, retentionOf } from "../../probes/outcome.js";
import { type Entry, hasResult, type ScenarioEntry } from "../../results/schema.js";
import { costMeasure } from "../../scenarios/fold-figures.js";
import { finalContext, foldsOf, perTrial } from "../../scenarios/fold-tables.js";
import type { ScoredArm } from "../../scenarios/presentation.js";
import { failedFoldsOf } from "../../scenarios/view.js";
import { formatRate } from "../../stats/rate.js";
import { FORMATS, formatTokens, left, oneLine, right } from "../../text/format.js";
import { compactorOf } from "../sections/entry-table.js";
import type { Drills } from "./drill.js";
import { htmlTable } from "./page.js";
import { axis, plot, seriesColour, swatch } from "./plot.js";
import { type Html, prose } from "./prose.js";

interface Contender {
  name: string;
  arm: ScoredArm;
  /** Only contenders with the same model and conversation share a chart. */
  field: string;
  caption: string;
}

function contendersOf(entry: ScenarioEntry): Contender[] {
  const { arms = [], conversation, sideBySide, ceiling } = entry.presentation.survival ?? {};
  // A bare list of values has the best ceiling for its cost.
  if (ceiling) return [];
  const caption = `${entry.scenario}${sideBySide ? ", one trial" : ""} · ${entry.model} · ${entry.evidence}`;
  return arms
    .filter(({ outcomes }) => outcomes.length > 0)
    .map((arm) => ({
      name: sideBySide ? arm.arm : `${compactorOf(entry)}, ${arm.arm}`,
      arm,
      field: `${caption} ${conversation}`,
      caption,
    }));
}

interface Point {
  cost: number;
  kept: number | null;
  /** Every fold shrank the context. One that did not keeps facts for free. */
  folded: boolean;
}

/** Whether no rival keeps at least as much for no more cost, and is ahead in one of the two. Keeping nothing is no trade-off. */
function isBestTradeOff({ cost, kept, folded }: Point, rivals: readonly Point[]): boolean {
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

function fieldHtml(contenders: readonly [Contender, ...Contender[]], drills: Drills): Html | undefined {
  const measure = costMeasure(contenders.flatMap(({ arm }) => foldsOf(arm)));
  const points = contenders
    .map(({ name, arm }) => {
      const outcomes = atLastFold(arm.outcomes).filter(({ place }) => place === "folded");
      const [retention, failed] = [retentionOf(outcomes), failedFoldsOf(foldsOf(arm))];
      const cost = perTrial(arm, measure.of) ?? 0;
      return { name, arm, outcomes, retention, failed, cost, kept: retention.rate, folded: failed.hits === 0 };
    })
    .sort((a, b) => a.cost - b.cost)
    .map((point, index, all) => ({
      ...point,
      tag: `${index + 1}${all.length > 1 && isBestTradeOff(point, all) ? " ★" : ""}`,
      colour: seriesColour(index, all.length),
    }));
  const datasets = points
    .filter(({ kept }) => kept !== null)
    .map(({ name, tag, cost, kept, retention, colour, folded }) => ({
      label: oneLine(name, 48),
      data: [{ x: cost, y: kept, yMin: retention.low, yMax: retention.high, tag }],
      radius: 5,
      borderWidth: 2,
      clip: false,
      backgroundColor: folded ? colour : "--card",
      borderColor: colour,
      errorBarColor: colour,
      errorBarWhiskerColor: colour,
      errorBarLineWidth: 1.5,
      errorBarWhiskerSize: 10,
    }));
  if (datasets.length === 0) return undefined;
  const { caption } = contenders[0];
  const figures = htmlTable({
    columns: [...left("Compactor"), ...right("Facts kept", measure.title, "Context after", "Failed folds")],
    rows: points.map(({ name, arm, tag, colour, retention, outcomes, cost, failed, folded }) => [
      html`${swatch({ colour, mark: folded ? "●" : "○" })} <b>${tag}</b> ${oneLine(name)}`,
      drills.button({ text: formatRate(retention), title: `${name} · ${caption}`, trials: arm.trials, outcomes }),
      FORMATS[measure.unit](cost),
      formatTokens(finalContext(arm)),
      `${failed.hits}/${failed.total}`,
    ]),
  });
  const scales = {
    x: axis(`${measure.title} of folding`, measure.unit, { grace: "8%" }),
    y: axis("Facts kept", "share"),
  };
  const options = { scales, layout: { padding: { top: 22 } } };
  return html`<div class="charts">${plot(caption, { type: "scatterWithErrorBars", data: { datasets }, options })}
<div>${figures}<p class="muted">${prose(measure.caveat ?? "")}</p></div></div>`;
}

/** Nothing when no fact was scored, as on the simulator. */
export function tradeOffsHtml(entries: readonly Entry[], drills: Drills): Html | undefined {
  const contenders = entries
    .filter(hasResult)
    .filter(({ verdict }) => verdict !== "error")
    .flatMap(contendersOf);
  const fields = [...groupBy(contenders, ({ field }) => field).values()].flatMap(
    (group) => fieldHtml(group, drills) ?? [],
  );
  if (fields.length === 0) return undefined;
  return html`<section class="card" id="trade-offs"><h2>Facts kept against the bill</h2>
<p class="muted">Bars are 95% intervals: where they overlap, the order is not settled. ★: nothing else kept as much for less. A hollow point had folds that failed, which keeps facts for free. Select a share to see what was lost.</p>${fields}</section>`;
}

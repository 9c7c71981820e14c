import { groupBy } from "../group.js";
import { withArm } from "../presentation/arm-words.js";
import { meanBill } from "../presentation/bill-view.js";
import { costMeasure } from "../presentation/fold-figures.js";
import { foldsOf, perTrial } from "../presentation/fold-tables.js";
import { fellShort } from "../presentation/judge-folds.js";
import type { ScoredArm } from "../presentation/presentation.js";
import { failedFoldsOf } from "../presentation/view.js";
import { atLastFold, inRetention, type ProbeOutcome, retentionOf } from "../probes/outcome.js";
import { type Entry, hasResult, type ScenarioEntry } from "../results/schema.js";
import type { Count, Rate } from "../stats/rate.js";
import { oneLine, type Unit } from "../text/format.js";
import { compactorOf } from "./sections/entry-table.js";

interface Contender {
  entry: ScenarioEntry;
  name: string;
  arm: ScoredArm;
}

export interface TradeOff extends Contender {
  /** The folded facts at the last fold. */
  outcomes: ProbeOutcome[];
  retention: Rate;
  failedFolds: Count;
  /** Null when every trial missed its target or passed the window, since putting a cost off is no saving. */
  cost: number | null;
  /** Nothing else kept as much for less. */
  best: boolean;
}

/** Compactors that ran on one model and one conversation, the cheapest first. */
export interface TradeOffChart {
  caption: string;
  cost: { title: string; unit: Unit; caveat: string };
  points: TradeOff[];
}

function contendersOf(entry: ScenarioEntry): Contender[] {
  const { arms = [], sideBySide, ceiling } = entry.presentation.survival ?? {};
  // A bare list of values has the best ceiling for its cost.
  if (ceiling) return [];
  // A compactor that failed was asked nothing, and must still be shown.
  return arms
    .filter((arm) => arm.outcomes.length > 0 || foldsOf(arm).some(fellShort))
    .map((arm) => ({
      entry,
      arm,
      name: sideBySide ? arm.arm : withArm(compactorOf(entry), arm.arm, arms.length > 1),
    }));
}

function costAxisOf(arms: readonly ScoredArm[]): TradeOffChart["cost"] & { of(arm: ScoredArm): number | null } {
  const bills = arms.flatMap(({ trials }) => trials.map(({ bill }) => bill));
  if (bills.includes(undefined)) {
    const { title, unit, caveat = "", of } = costMeasure(arms.flatMap(foldsOf));
    const partial =
      "This is the cost of compacting alone. Later turns also pay for the context that a compaction leaves.";
    return {
      title: unit === "usd" ? "Cost of compacting" : title,
      unit,
      caveat: `${partial} ${caveat}`,
      of: (arm) => perTrial(arm, of),
    };
  }
  const whole =
    "The bill is an estimate for a whole conversation: its compactions, and its turns as priced by the provider's cache rules. It leaves out a conversation that missed its size limit or outgrew the window.";
  if (bills.every((bill) => bill?.totalUsd !== null))
    return { title: "Total cost", unit: "usd", caveat: whole, of: (arm) => meanBill(arm).usd };
  const caveat = `${whole} The model has no prices, so the bill is given in tokens, cached or not.`;
  return { title: "Total tokens", unit: "tokens", caveat, of: (arm) => meanBill(arm).tokens };
}

/** A fold that failed keeps facts for free, so such a point neither wins nor beats another. Keeping nothing is no trade-off. */
function markBest(points: readonly Omit<TradeOff, "best">[]): TradeOff[] {
  const places = points.map(({ cost, retention: { rate }, failedFolds }) =>
    cost !== null && rate && failedFolds.hits === 0 ? { cost, rate } : undefined,
  );
  const isBeaten = ({ cost, rate }: { cost: number; rate: number }): boolean =>
    places.some(
      (rival) => rival && rival.rate >= rate && rival.cost <= cost && (rival.rate > rate || rival.cost < cost),
    );
  return points.map((point, index) => {
    const place = places[index];
    return { ...point, best: points.length > 1 && place !== undefined && !isBeaten(place) };
  });
}

function chartOf(contenders: readonly [Contender, ...Contender[]]): TradeOffChart {
  const { of, ...cost } = costAxisOf(contenders.map(({ arm }) => arm));
  const measured = contenders.map((contender) => {
    const { arm } = contender;
    const outcomes = atLastFold(arm.outcomes).filter(inRetention);
    const failedFolds = failedFoldsOf(foldsOf(arm));
    return { ...contender, outcomes, retention: retentionOf(outcomes), failedFolds, cost: of(arm) };
  });
  // A baseline that several tests run is one point.
  const unique = [...groupBy(measured, (it) => JSON.stringify([it.name, it.retention, it.cost])).values()].map(
    ([it]) => it,
  );
  const points = unique
    .map((point) => {
      const twin = unique.some((other) => other !== point && other.name === point.name);
      return twin ? { ...point, name: `${point.name} (${oneLine(point.entry.test, 48)})` } : point;
    })
    .sort((a, b) => (a.cost ?? Number.MAX_VALUE) - (b.cost ?? Number.MAX_VALUE));
  const { scenario, model, evidence, presentation } = contenders[0].entry;
  const caption = `${scenario}${presentation.survival?.sideBySide ? ", one trial" : ""} · ${model} · ${evidence}`;
  return { caption, cost, points: markBest(points) };
}

/** Facts kept against cost. There are none where no fact was scored, as on the simulator. */
export function tradeOffChartsOf(entries: readonly Entry[]): TradeOffChart[] {
  const contenders = entries.flatMap((entry) =>
    hasResult(entry) && entry.verdict !== "error" ? contendersOf(entry) : [],
  );
  const groups = groupBy(contenders, ({ entry: { scenario, model, evidence, presentation } }) =>
    JSON.stringify([scenario, model, evidence, presentation.survival?.conversation]),
  );
  return [...groups.values()].map(chartOf).filter(({ points }) => points.some(({ retention }) => retention.total > 0));
}

import { type CostMeasure, costMeasure, foldFigures, rateFigure } from "../../presentation/fold-figures.js";
import { FOLD_LEGEND, formatTime, inputOf, sizeRemark } from "../../presentation/fold-tables.js";
import { fellShort, outcomeOf } from "../../presentation/judge-folds.js";
import type { ResultDocument, ResultTable, ScoredArm } from "../../presentation/presentation.js";
import { recoveryFigures, recoveryTables } from "../../presentation/recovery-view.js";
import { drillCell, lossTable } from "../../presentation/survival-tables.js";
import type { ScenarioView } from "../../presentation/view.js";
import { formatCount, formatRange } from "../../stats/rate.js";
import { FORMATS, formatTokens, formatUsd, left, oneLine, plural, right } from "../../text/format.js";
import type { StrategiesResult, StrategyRow } from "./result.js";

function armOf({ strategy, fold, outcomes }: StrategyRow): ScoredArm {
  return { arm: strategy, trials: [{ trial: outcomes[0]?.trial ?? 1, folds: [fold] }], outcomes };
}

function measureOf({ strategies }: StrategiesResult): CostMeasure {
  return costMeasure(strategies.map(({ fold }) => fold));
}

function folded({ fold }: StrategyRow): boolean {
  return fold.outcome === "folded" && !fellShort(fold);
}

/** A fold that failed or missed its target is cheap because it left the work undone, so it stands last. */
function cheapestFirst(result: StrategiesResult): StrategyRow[] {
  const { of } = measureOf(result);
  return result.strategies.toSorted((a, b) => Number(folded(b)) - Number(folded(a)) || of(a.fold) - of(b.fold));
}

function finding(result: StrategiesResult): string {
  const { of, describe } = measureOf(result);
  const rows = cheapestFirst(result).filter(folded);
  const [cheapest] = rows;
  if (!cheapest) return "No strategy got the transcript under the target size.";
  const { strategy, fold, retention } = cheapest;
  const facts = retention?.total ? ` and keeps ${formatCount(retention)} facts` : "";
  const kept = (row: StrategyRow): number => row.retention?.rate ?? 0;
  const best = rows.reduce((most, row) => (kept(row) > kept(most) ? row : most));
  const summariser = rows.find((row) => row.fold.summariser.calls > 0);
  return [
    `The cheapest strategy is ${strategy}, at ${describe(of(fold))}.`,
    `It leaves ${formatTokens(fold.tokensAfter)} of ${formatTokens(fold.tokensBefore)} tokens${facts}.`,
    summariser &&
      summariser !== cheapest &&
      `The cheapest that calls a model is ${summariser.strategy}, at ${describe(of(summariser.fold))}.`,
    best !== cheapest &&
      `In this one trial, ${best.strategy} kept the most facts, ${formatCount(best.retention)}, at ${describe(of(best.fold))}.`,
    !retention?.total &&
      (result.evidence === "simulated"
        ? "Only a real model can show what each strategy forgets."
        : `No fact was scored for ${strategy}.`),
  ]
    .filter(Boolean)
    .join(" ");
}

function remarksOn(rows: readonly StrategyRow[]): string[] {
  const across = (what: string, of: (row: StrategyRow) => string | number | null): string[] => {
    const parts = rows.filter(of).map((row) => `${row.strategy} ${of(row)}`);
    return parts.length > 0 ? [`${what}: ${parts.join(", ")}.`] : [];
  };
  return [
    ...rows.flatMap(({ strategy, fold }) => (fold.error ? [`${strategy}: ${oneLine(fold.error, 300)}`] : [])),
    ...across("Warming the cache, billed apart", ({ warming }) => warming && formatUsd(warming.costUsd)),
    ...across("Reasoning blocks dropped", ({ fold }) => fold.reasoningDropped),
    ...sizeRemark(rows.filter(({ fold }) => fold.summariser.calls > 0).map(({ fold }) => fold)),
  ];
}

function strategyTable(result: StrategiesResult, rows: readonly StrategyRow[]): ResultTable {
  const { transcript, window, target } = result;
  const size = `${plural(transcript.messages, "message")}, an estimated ${formatTokens(transcript.tokens)} tokens with the planted facts`;
  const measure = measureOf(result);
  const figures = right(
    measure.title,
    "Facts kept",
    "95% range",
    "Context after",
    "Summary",
    "Calls",
    "Input",
    "Cached",
    "Output",
    "Time",
  );
  return {
    title: `${transcript.name}: ${transcript.sample ? "a synthetic sample of " : ""}${size}, window ${formatTokens(window)}, target ${formatTokens(target)}`,
    columns: [...left("Strategy", "Outcome"), ...figures],
    rows: rows.map((row) => {
      const { strategy, fold, retention } = row;
      const { calls, usage, cacheReported, seconds } = fold.summariser;
      return [
        strategy,
        outcomeOf(fold),
        FORMATS[measure.unit](measure.of(fold)),
        drillCell(formatCount(retention), strategy, armOf(row), row.outcomes),
        formatRange(retention),
        ...[fold.tokensAfter, row.summaryTokens, calls, inputOf(fold)].map(formatTokens),
        ...[cacheReported ? usage.cacheRead : null, usage.output].map(formatTokens),
        formatTime(seconds),
      ];
    }),
    remarks: [...(rows.length > 1 ? [finding(result)] : []), ...remarksOn(rows)],
    legend: `The cheapest strategy stands first, and any that failed or missed its target stands last. Later turns also pay for the context that a strategy leaves. One trial cannot rank the strategies by the facts that they keep. Input includes cached tokens. ${measure.caveat ?? ""} ${FOLD_LEGEND}`,
    layout: "own",
  };
}

function documents(result: StrategiesResult): ResultDocument[] {
  const { transcript, model, strategies } = result;
  const folder = ["strategies", transcript.name, model];
  const all = strategyTable(result, cheapestFirst(result));
  return [
    { folder, name: "comparison", title: `Strategies on ${transcript.name}`, tables: [all] },
    ...strategies.map((row) => ({
      folder,
      name: row.strategy,
      title: row.strategy,
      tables: [{ ...strategyTable(result, [row]), legend: undefined }, lossTable(armOf(row))].filter(
        ({ rows }) => rows.length > 0,
      ),
      summary: row.fold.summary,
    })),
  ];
}

export const strategiesView: ScenarioView<StrategiesResult> = {
  question: "which way of summarising suits this transcript?",
  finding,
  tabulated: true,
  tables: (result) => [strategyTable(result, cheapestFirst(result)), ...recoveryTables(result.strategies.map(armOf))],
  figures: ({ strategies }) =>
    strategies.flatMap((row) => [
      ...rateFigure(`${row.strategy}: retained`, row.retention, `Facts kept, ${row.strategy}`),
      ...recoveryFigures(armOf(row)),
      ...foldFigures(armOf(row)),
    ]),
  summaries: ({ strategies }) => strategies.map(({ strategy, fold }) => ({ label: strategy, text: fold.summary })),
  survival: ({ strategies, conversation }) => ({ arms: strategies.map(armOf), conversation, sideBySide: true }),
  documents,
};

import { missTokens } from "../models/usage.js";
import type { Rate } from "../stats/rate.js";
import { mean } from "../stats/sum.js";
import { formatTokens, formatUsd, type Unit } from "../text/format.js";
import type { FoldRow } from "../thread/fold-row.js";
import { armCell, armLabel, armSentence } from "./arm-words.js";
import { type ArmFolds, byFold, finalContext, foldsOf, inputOf, perTrial } from "./fold-tables.js";
import { fellShort } from "./judge-folds.js";
import type { Figure, ResultChart } from "./presentation.js";

export function rateFigure(name: string, rate: Rate | null, label: string): Figure[] {
  return rate && rate.total > 0 ? [{ name, label, unit: "share", value: rate.rate, rate }] : [];
}

export function foldFigures(arm: ArmFolds): Figure[] {
  const label = (text: string): string => armLabel(arm.arm, text);
  const input = perTrial(arm, inputOf);
  const missed = perTrial(arm, ({ summariser }) => (summariser.cacheReported ? missTokens(summariser.usage) : null));
  return [
    {
      name: `${arm.arm}: cost of folding`,
      label: label("Cost of compacting"),
      unit: "usd",
      value: perTrial(arm, ({ costUsd }) => costUsd),
    },
    {
      name: `${arm.arm}: summariser input`,
      label: label("Tokens sent to the summariser"),
      unit: "tokens",
      value: input,
    },
    {
      name: `${arm.arm}: cache ratio`,
      label: label("Summariser input read from the cache"),
      unit: "share",
      value: input && missed !== null ? 1 - missed / input : null,
    },
    {
      name: `${arm.arm}: context after`,
      label: label("Tokens after the last compaction"),
      unit: "tokens",
      value: finalContext(arm),
    },
  ];
}

export interface CostMeasure {
  title: string;
  unit: Unit;
  /** What the reader must know when the measure is not money. */
  caveat?: string;
  of(fold: FoldRow): number;
  /** "$0.12" or "1,200 uncached tokens". */
  describe(cost: number | null): string;
}

/** Dollars where every fold has a price, and uncached tokens otherwise. */
export function costMeasure(folds: readonly FoldRow[]): CostMeasure {
  if (folds.every(({ costUsd }) => costUsd !== null))
    return { title: "Cost", unit: "usd", of: ({ costUsd }) => costUsd as number, describe: formatUsd };
  const unreported = folds.some(({ summariser }) => !summariser.cacheReported)
    ? " The provider reports no cache figures, so all input counts."
    : "";
  return {
    title: "Uncached tokens",
    unit: "tokens",
    caveat: `The model has no prices, so cost is given in uncached tokens: the summariser's uncached input, its output, and what the next turn must write to the cache again.${unreported}`,
    of: ({ summariser: { usage }, rewriteTokens, recovery }) =>
      missTokens(usage) + usage.output + rewriteTokens + (recovery?.tokens ?? 0),
    describe: (tokens) => `${formatTokens(tokens)} uncached tokens`,
  };
}

/** "Starting from the whole transcript, the compactions cost $2.72." `arms` are all of the result's. */
export function describeCost(arm: ArmFolds, arms: readonly ArmFolds[]): string {
  const { describe, of } = costMeasure(arms.flatMap(foldsOf));
  const folds = foldsOf(arm);
  // Folds that failed are cheap only because they left the work undone.
  const cost =
    folds.length > 0 && folds.every(fellShort)
      ? "no compaction succeeded."
      : `the compactions cost ${describe(perTrial(arm, of))}.`;
  return armSentence(arm.arm, arms.length > 1, cost);
}

/** Context size against the window, and cost, fold by fold. */
export function foldCharts(window: number, arms: readonly ArmFolds[]): ResultChart[] {
  const measure = costMeasure(arms.flatMap(foldsOf));
  const lines = (suffix: string, of: (rows: FoldRow[]) => number | null, dashed = false) =>
    arms.map((arm) => ({
      name: `From the ${armCell(arm.arm)}${suffix}`,
      points: byFold(arm).map(([x, rows]) => ({ x, y: of(rows) })),
      dashed,
    }));
  const largest = (rows: FoldRow[]): number => Math.max(...rows.map((row) => row.largestCall + row.largestCallBudget));
  const byFolds = { type: "lines", along: "Compaction", layout: "own" } as const;
  return [
    {
      ...byFolds,
      title: "Context size",
      axis: "Tokens",
      unit: "tokens",
      lines: [
        ...lines(": context after", (rows) => mean(rows.map(({ tokensAfter }) => tokensAfter))),
        ...lines(": largest call with its reply", largest, true),
      ],
      limit: { name: "window", value: window },
    },
    {
      ...byFolds,
      title: `${measure.title} per compaction`,
      axis: measure.title,
      unit: measure.unit,
      lines: lines("", (rows) => mean(rows.map(measure.of))),
      legend: measure.caveat,
    },
  ];
}

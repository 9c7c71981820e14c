import { countText } from "../conversation/tokens.js";
import { distinct, groupBy, tally } from "../group.js";
import { sumKnown } from "../models/prices.js";
import { promptTokens } from "../models/usage.js";
import { mean, sum } from "../stats/sum.js";
import { formatSeconds, formatTokens, formatUsd, left, oneLine, plural, right } from "../text/format.js";
import type { FoldRow } from "../thread/fold-row.js";
import { ARM_COLUMN, armCell, armSentence } from "./arm-words.js";
import { outcomeOf } from "./judge-folds.js";
import type { ResultTable, ScoredArm } from "./presentation.js";

/** One arm's folds, trial by trial. */
export type ArmFolds = Pick<ScoredArm, "arm" | "trials">;

export function foldsOf({ trials }: Pick<ArmFolds, "trials">): FoldRow[] {
  return trials.flatMap(({ folds }) => folds);
}

export function byFold(arm: ArmFolds): [number, FoldRow[]][] {
  return [...groupBy(foldsOf(arm), ({ fold }) => fold)].sort(([a], [b]) => a - b);
}

/** A trial's total over its folds, averaged over the trials. */
export function perTrial({ trials }: Pick<ArmFolds, "trials">, of: (fold: FoldRow) => number | null): number | null {
  return mean(trials.map(({ folds }) => sumKnown(folds.map(of))));
}

export function finalContext({ trials }: Pick<ArmFolds, "trials">): number | null {
  return mean(trials.flatMap(({ folds }) => folds.at(-1)?.tokensAfter ?? []));
}

export function inputOf({ summariser }: FoldRow): number {
  return promptTokens(summariser.usage);
}

/** The simulator's calls take no time. */
export function formatTime(seconds: number | null): string {
  return seconds === null ? "–" : formatSeconds(seconds);
}

/** What went wrong in these folds, and the reasoning that they dropped. */
function foldRemarks(arm: ArmFolds, several: boolean): string[] {
  const folds = foldsOf(arm);
  const failures = groupBy(
    folds.filter(({ error }) => error !== undefined),
    ({ outcome }) => outcome,
  );
  const dropped = sum(folds.map(({ reasoningDropped }) => reasoningDropped));
  return [
    ...[...failures].map(([outcome, rows]) => {
      const numbers = distinct(rows.map(({ fold }) => fold)).sort((a, b) => a - b);
      const which = `compaction${numbers.length > 1 ? "s" : ""} ${numbers.join(", ")}`;
      const what = outcome === "overflow" ? "overflowed the window" : "failed";
      return `${which} ${what}: ${oneLine(rows[0].error ?? "", 300)}`;
    }),
    ...(dropped > 0 ? [`compacting dropped ${plural(dropped, "reasoning block")}.`] : []),
  ].map((clause) => armSentence(arm.arm, several, clause));
}

function foldCells(rows: readonly FoldRow[]): string[] {
  const average = (of: (fold: FoldRow) => number | null): number | null => mean(rows.map(of));
  const figure = (of: (fold: FoldRow) => number): string => String(Number(average(of)?.toFixed(1)));
  return [
    formatTokens(average(({ transcriptTokens }) => transcriptTokens)),
    figure(({ summariser }) => summariser.calls),
    formatTokens(average(inputOf)),
    formatTokens(Math.max(...rows.map(({ largestCall }) => largestCall))),
    formatTokens(average(({ tokensAfter }) => tokensAfter)),
    formatTime(average(({ summariser }) => summariser.seconds)),
    formatTokens(average(({ rewriteTokens }) => rewriteTokens)),
    formatUsd(average(({ costUsd }) => costUsd)),
    tally(rows.map(outcomeOf).sort()),
  ];
}

/** Made-up folds are smaller than real ones, and a reader must be able to tell by how much. */
export function sizeRemark(folds: readonly FoldRow[]): string[] {
  const done = folds.filter(({ outcome }) => outcome === "folded");
  if (done.length === 0) return [];
  const handed = formatTokens(mean(done.map(({ tokensBefore }) => tokensBefore)));
  const written = formatTokens(mean(done.map(({ summary }) => countText(summary))));
  return [
    `A compaction here takes about ${handed} tokens and writes a summary of ${written}. Real agents compact about 90,000 into about 2,700.`,
  ];
}

export const FOLD_LEGEND =
  "Sizes are in tokens, and those of the transcript and the context are estimates. A compaction's cost includes the cache rewrite, which is what the next turn must write to the cache again.";

export function foldTable(window: number, arms: readonly ArmFolds[]): ResultTable {
  const trials = Math.max(0, ...arms.map((arm) => arm.trials.length));
  const columns = ["No.", "Transcript", "Calls", "Input", "Largest call", "Context after", "Time", "Cache rewrite"];
  return {
    title: `Cost per compaction${trials > 1 ? `, mean of ${trials} trials (largest call: maximum)` : ""}, window ${formatTokens(window)}`,
    columns: [...left(ARM_COLUMN), ...right(...columns, "Cost"), ...left("Outcome")],
    rows: arms.flatMap((arm) => byFold(arm).map(([fold, rows]) => [armCell(arm.arm), fold, ...foldCells(rows)])),
    remarks: [...arms.flatMap((arm) => foldRemarks(arm, arms.length > 1)), ...sizeRemark(arms.flatMap(foldsOf))],
    legend: FOLD_LEGEND,
    layout: "own",
  };
}

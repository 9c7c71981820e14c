import { missTokens } from "../models/usage.js";
import { type ArmFolds, armFoldsOf, finalContext, inputOf, perTrial } from "../scenarios/fold-tables.js";
import type { FoldRow } from "../scenarios/result.js";
import type { ScenarioResult } from "../scenarios/results.js";
import type { Rate } from "../stats/rate.js";

/** A headline figure of a result. Its name is the same in every run with the same settings. */
export interface Figure {
  name: string;
  unit: "usd" | "tokens" | "share";
  value: number | null;
  /** The count and interval behind a share of probes or trials. */
  rate?: Rate;
}

function rateFigure(name: string, rate: Rate | null): Figure[] {
  return rate && rate.total > 0 ? [{ name, unit: "share", value: rate.rate, rate }] : [];
}

function foldFigures(name: string, arm: Pick<ArmFolds, "trials">): Figure[] {
  const input = perTrial(arm, inputOf);
  const missed = perTrial(arm, ({ summariser }: FoldRow) =>
    summariser.cacheReported ? missTokens(summariser.usage) : null,
  );
  return [
    { name: `${name}: cost of folding`, unit: "usd", value: perTrial(arm, ({ costUsd }) => costUsd) },
    { name: `${name}: summariser input`, unit: "tokens", value: input },
    { name: `${name}: cache ratio`, unit: "share", value: input && missed !== null ? 1 - missed / input : null },
    { name: `${name}: context after`, unit: "tokens", value: finalContext(arm) },
  ];
}

export function figuresOf(result: ScenarioResult): Figure[] {
  switch (result.scenario) {
    case "probe-survival":
      return result.arms.flatMap((arm) => [
        ...rateFigure(`${arm.arm}: retained`, arm.retention),
        ...rateFigure(`${arm.arm}: invented`, arm.invention),
        ...foldFigures(arm.arm, arm),
      ]);
    case "fold-cost":
      return armFoldsOf(result).flatMap((arm) => foldFigures(arm.arm, arm));
    case "strategies":
      return result.strategies.flatMap(({ strategy, retention, fold }) => [
        ...rateFigure(`${strategy}: retained`, retention),
        ...foldFigures(strategy, { trials: [{ folds: [fold] }] }),
      ]);
    case "comprehension":
      return [...rateFigure("re-read", result.reread), ...rateFigure("right without pruning", result.control)];
    case "cold-restart":
      return [
        { name: "cold: cut in miss tokens", unit: "share", value: result.cold?.cut ?? null },
        { name: "cold: cost of the pruned resume", unit: "usd", value: result.cold?.pruned.costUsd ?? null },
        { name: "warm: cost of the pruned resume", unit: "usd", value: result.warm?.pruned.costUsd ?? null },
      ];
    case "in-context-cache":
      return result.shapes
        .filter(({ unsupported }) => !unsupported)
        .flatMap(({ shape, ratio, costUsd }): Figure[] => [
          { name: `${shape}: cache ratio`, unit: "share", value: ratio },
          { name: `${shape}: cost`, unit: "usd", value: costUsd },
        ]);
  }
}

import { missTokens } from "../../models/usage.js";
import type { FoldRow } from "../../scenarios/result.js";
import { formatTokens, formatUsd } from "../../text/format.js";

export function axis(title: string, options: object = {}): object {
  return { title: { display: true, text: title }, beginAtZero: true, ...options };
}

export const PERCENT = {
  min: 0,
  max: 1,
  ticks: { stepSize: 0.25, format: { style: "percent", minimumFractionDigits: 0 } },
};
export const DOLLARS = { ticks: { format: { style: "currency", currency: "USD", maximumSignificantDigits: 3 } } };
export const LEGEND = { legend: { position: "bottom", labels: { usePointStyle: true, boxHeight: 7 } } };

/** Later series are drawn underneath, and wider, so that one that coincides with another still shows. */
export function stroke(index: number): { borderWidth: number; pointRadius: number } {
  const step = index % 3;
  return { borderWidth: 2 + 2 * step, pointRadius: 3 + step };
}

export interface CostMeasure {
  title: string;
  /** What the reader must know when the measure is not money. */
  caveat?: string;
  scale: object;
  of(fold: FoldRow): number;
  format(cost: number | null): string;
}

/** Dollars where every fold has a price, and uncached tokens otherwise. */
export function costMeasure(folds: readonly FoldRow[]): CostMeasure {
  if (folds.every(({ costUsd }) => costUsd !== null))
    return { title: "Cost", scale: DOLLARS, of: ({ costUsd }) => costUsd as number, format: formatUsd };
  const unreported = folds.some(({ summariser }) => !summariser.cacheReported)
    ? " The provider reports no cache figures, so all input counts."
    : "";
  return {
    title: "Uncached tokens",
    caveat: `The model has no prices, so cost is charted in uncached tokens: the summariser's uncached input, its output and the cache rewrite.${unreported}`,
    scale: {},
    of: ({ summariser: { usage }, rewriteTokens }) => missTokens(usage) + usage.output + rewriteTokens,
    format: formatTokens,
  };
}

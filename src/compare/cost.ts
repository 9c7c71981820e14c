import type { Figure } from "../presentation/presentation.js";
import { formatPercent } from "../text/format.js";
import type { Judgement } from "../verdict.js";

/** Smaller rises come from the tokens of a nonce. */
export const NOISE = 0.001;

interface PairedCost {
  figure: Figure;
  rise: number;
}

function pairCosts(before: readonly Figure[], after: readonly Figure[]): PairedCost[] {
  return after.flatMap((figure) => {
    const old = before.find(({ name }) => name === figure.name)?.value;
    if (typeof old !== "number" || figure.value === null) return [];
    // JSON cannot hold the infinite rise from nothing.
    return [{ figure, rise: figure.value === old ? 0 : Math.min(figure.value / old - 1, Number.MAX_VALUE) }];
  });
}

/**
 * The largest rise in cost, as a share: of the whole bills if the results have them, in tokens for a model without
 * prices, and otherwise of every amount of money. Null when the costs are not known, and undefined when there are none.
 */
export function costRise(before: readonly Figure[], after: readonly Figure[]): number | null | undefined {
  const inDollars = ({ unit }: Figure): boolean => unit === "usd";
  const billed = [before, after].every((figures) => figures.some(({ bill }) => bill));
  const costs = after.filter((figure) => (billed ? figure.bill : inDollars(figure)));
  if (costs.length === 0) return undefined;
  const known = pairCosts(before, costs);
  const priced = known.filter(({ figure }) => inDollars(figure));
  return known.length === 0 ? null : Math.max(...(priced.length > 0 ? priced : known).map(({ rise }) => rise));
}

export function isRise(rise: number | null | undefined): rise is number {
  return typeof rise === "number" && rise >= NOISE;
}

/** "rose by 25%". */
export function describeRise(rise: number): string {
  return rise === Number.MAX_VALUE ? "rose from nothing" : `rose by ${formatPercent(rise)}`;
}

/** A rise is always stated, and fails only past a limit. */
export function judgeCost(rise: number | null | undefined, limit: number | undefined): Judgement | undefined {
  if (rise === null && limit !== undefined)
    return { verdict: "inconclusive", reason: "The cost is not known on both sides, so its limit cannot be checked." };
  if (!isRise(rise)) return undefined;
  const stated = `The cost ${describeRise(rise)}`;
  if (limit === undefined) return { verdict: "pass", reason: `${stated}, and no limit is set.` };
  const over = rise > limit + NOISE / 2;
  return {
    verdict: over ? "fail" : "pass",
    reason: `${stated}, ${over ? "past" : "within"} the limit of ${formatPercent(limit)}.`,
  };
}

import { z } from "zod";
import { sum } from "./sum.js";

export const countSchema = z.object({ hits: z.number(), total: z.number() });
export type Count = z.infer<typeof countSchema>;

export const rateSchema = countSchema.extend({
  /** Null when nothing was scored. */
  rate: z.number().nullable(),
  low: z.number(),
  high: z.number(),
});

/** A share with its count and its 95% Wilson interval. */
export type Rate = z.infer<typeof rateSchema>;

const Z = 1.959963984540054;

function wilson({ hits, total }: Count, sampleSize: number): Rate {
  if (total === 0) return { hits, total, rate: null, low: 0, high: 1 };
  const rate = hits / total;
  const spread = Z ** 2 / sampleSize;
  const centre = (rate + spread / 2) / (1 + spread);
  const half = (Z * Math.sqrt((rate * (1 - rate) + spread / 4) / sampleSize)) / (1 + spread);
  return { hits, total, rate, low: hits === 0 ? 0 : centre - half, high: hits === total ? 1 : centre + half };
}

/** The rate of independent observations. */
export function rateOf(count: Count): Rate {
  return wilson(count, count.total);
}

/**
 * The variance of two imagined trials, one that keeps everything and one that loses everything. A few trials that
 * agree do not rule out a rare summary that loses it all, and without this they would pass for independent probes.
 */
const UNSEEN_VARIANCE = 0.5;

/** How many independent observations the probes are worth: between the number of trials and the number of probes. */
function effectiveSize(trials: readonly Count[], { hits, total }: Count): number {
  if (trials.length < 2) return 1;
  const rate = hits / total;
  // Kish's count: trials of unequal size are worth fewer than their number.
  const units = total ** 2 / sum(trials.map((trial) => trial.total ** 2));
  const residuals = sum(trials.map((trial) => (((trial.hits - rate * trial.total) * units) / total) ** 2));
  const observed = (residuals * trials.length) / (trials.length - 1);
  const allOrNothing = units * rate * (1 - rate);
  const size = (units * (allOrNothing + UNSEEN_VARIANCE)) / (observed + UNSEEN_VARIANCE);
  return Math.min(total, Math.max(units, size));
}

/** The rate of probes pooled over trials. One summary feeds all of a trial's probes, so they are not independent. */
export function pooledRate(trials: readonly Count[]): Rate {
  const scored = trials.filter((trial) => trial.total > 0);
  const pooled = { hits: sum(scored.map(({ hits }) => hits)), total: sum(scored.map(({ total }) => total)) };
  return wilson(pooled, effectiveSize(scored, pooled));
}

/** "80% (8/10, 49–94%)", or "n/a" when nothing was scored. */
export function formatRate(share: Rate | null): string {
  if (share?.rate == null) return "n/a";
  return `${Math.round(share.rate * 100)}% (${share.hits}/${share.total}, ${formatRange(share)})`;
}

/** "8 of 10", or a dash when nothing was counted. */
export function formatCount(count: Count | null): string {
  return count?.total ? `${count.hits} of ${count.total}` : "–";
}

/** "49–94%", or a dash when nothing was scored. */
export function formatRange(share: Rate | null): string {
  return share?.total ? `${Math.round(share.low * 100)}–${Math.round(share.high * 100)}%` : "–";
}

/** "8 of 10 facts (95% range 49–94%)", for a sentence. */
export function describeRate(share: Rate, noun: string): string {
  if (share.total === 0) return `no ${noun}s that could be scored`;
  return `${formatCount(share)} ${noun}${share.total === 1 ? "" : "s"} (95% range ${formatRange(share)})`;
}

export function countOf<Item>(items: readonly Item[], isHit: (item: Item) => boolean): Count {
  return { hits: items.filter(isHit).length, total: items.length };
}

import { z } from "zod";

export const rateSchema = z.object({
  hits: z.number(),
  total: z.number(),
  /** Null when nothing was scored. */
  rate: z.number().nullable(),
  low: z.number(),
  high: z.number(),
});

/** A share with its count and its 95% Wilson interval. */
export type Rate = z.infer<typeof rateSchema>;

export interface Count {
  hits: number;
  total: number;
}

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

/** The rate of probes pooled over trials. One summary feeds all of a trial's probes, so each trial counts as one observation. */
export function pooledRate(trials: readonly Count[]): Rate {
  const scored = trials.filter((trial) => trial.total > 0);
  const hits = scored.reduce((sum, trial) => sum + trial.hits, 0);
  const total = scored.reduce((sum, trial) => sum + trial.total, 0);
  return wilson({ hits, total }, scored.length);
}

/** "80% (8/10, 49–94%)", or "n/a" when nothing was scored. */
export function formatRate({ hits, total, rate, low, high }: Rate): string {
  if (rate === null) return "n/a";
  return `${Math.round(rate * 100)}% (${hits}/${total}, ${Math.round(low * 100)}–${Math.round(high * 100)}%)`;
}

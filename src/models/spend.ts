import { z } from "zod";
import type { Call, Model, Reply } from "./model.js";
import { costOf, sumKnown } from "./prices.js";
import { addUsage, NO_USAGE, promptTokens, usageSchema } from "./usage.js";

export const spendSchema = z.object({
  calls: z.number(),
  usage: usageSchema,
  /** If false, some reply had no cache figures, so how the input splits is unknown. */
  cacheReported: z.boolean(),
  /** Null when a model has no prices. */
  costUsd: z.number().nullable(),
  /** What the same requests would cost with no cache. */
  uncachedCostUsd: z.number().nullable(),
  /** Time during which at least one call was running. Null on the simulator, whose calls take none. */
  seconds: z.number().nullable(),
});

/** What a set of model calls used. */
export type Spend = z.infer<typeof spendSchema>;

function busySeconds(replies: readonly Reply[]): number {
  let busy = 0;
  let until = Number.NEGATIVE_INFINITY;
  for (const { startedAt, durationMs } of replies.toSorted((a, b) => a.startedAt - b.startedAt)) {
    const end = startedAt + durationMs;
    busy += Math.max(0, end - Math.max(startedAt, until));
    until = Math.max(until, end);
  }
  return busy / 1000;
}

/** Sums the calls of one model. A call that got no reply counts as a call and bills nothing. */
export function spendOf(calls: readonly Call[], { profile: { prices }, evidence }: Model): Spend {
  const replies = calls.flatMap((call) => call.reply ?? []);
  const uncached = ({ usage, startedAt }: Reply): number | null =>
    prices &&
    costOf(prices, { ...NO_USAGE, uncachedInput: promptTokens(usage), output: usage.output }, { at: startedAt });
  return {
    calls: calls.length,
    usage: replies.reduce((sum, reply) => addUsage(sum, reply.usage), { ...NO_USAGE }),
    cacheReported: replies.every((reply) => reply.cacheReported),
    costUsd: prices && sumKnown(replies.map((reply) => reply.costUsd)),
    uncachedCostUsd: prices && sumKnown(replies.map(uncached)),
    seconds: evidence === "simulated" ? null : busySeconds(replies),
  };
}

export function addSpend(spends: readonly Spend[]): Spend {
  return {
    calls: spends.reduce((sum, spend) => sum + spend.calls, 0),
    usage: spends.reduce((sum, spend) => addUsage(sum, spend.usage), { ...NO_USAGE }),
    cacheReported: spends.every((spend) => spend.cacheReported),
    costUsd: sumKnown(spends.map((spend) => spend.costUsd)),
    uncachedCostUsd: sumKnown(spends.map((spend) => spend.uncachedCostUsd)),
    seconds: sumKnown(spends.map((spend) => spend.seconds)),
  };
}

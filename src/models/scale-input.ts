import { tiersOf } from "./api-usage.js";
import { type Model, wrapModel } from "./model.js";
import { costOf } from "./prices.js";
import { makersName } from "./profile.js";
import { withTiers } from "./tiers.js";
import type { Usage } from "./usage.js";

export function scaleUsage({ uncachedInput, cacheRead, cacheWrite, output }: Usage, factor: number): Usage {
  const scaled = (tokens: number): number => Math.round(tokens * factor);
  return { uncachedInput: scaled(uncachedInput), cacheRead: scaled(cacheRead), cacheWrite: scaled(cacheWrite), output };
}

/**
 * The simulator counts o200k tokens, at the standard tier. This bills its prompts as a tokeniser that counts `factor`
 * times as many would, and at the tier that the profile's `body` asks for.
 */
export function scaleInput(model: Model, factor: number): Model {
  const { profile, evidence } = model;
  const tiers = evidence === "simulated" && profile.body ? tiersOf(profile.body) : undefined;
  if (factor === 1 && !tiers) return model;
  const prices = profile.prices && tiers ? withTiers(makersName(profile), profile.prices) : profile.prices;
  return wrapModel(model, async (request, send) => {
    const reply = await send(request);
    const usage = scaleUsage(reply.usage, factor);
    return { ...reply, usage, costUsd: prices && costOf(prices, usage, { at: reply.startedAt, tiers }) };
  });
}

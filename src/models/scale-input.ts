import { type Model, wrapModel } from "./model.js";
import { costOf } from "./prices.js";
import type { Usage } from "./usage.js";

export function scaleUsage({ uncachedInput, cacheRead, cacheWrite, output }: Usage, factor: number): Usage {
  const scaled = (tokens: number): number => Math.round(tokens * factor);
  return { uncachedInput: scaled(uncachedInput), cacheRead: scaled(cacheRead), cacheWrite: scaled(cacheWrite), output };
}

/** The simulator counts o200k tokens. This bills its prompts as a tokeniser that counts `factor` times as many would. */
export function scaleInput(model: Model, factor: number): Model {
  if (factor === 1) return model;
  const { prices } = model.profile;
  return wrapModel(model, async (request, send) => {
    const reply = await send(request);
    const usage = scaleUsage(reply.usage, factor);
    return { ...reply, usage, costUsd: prices && costOf(prices, usage, { at: reply.startedAt }) };
  });
}

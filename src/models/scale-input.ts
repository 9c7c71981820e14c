import { type Model, wrapModel } from "./model.js";
import { costOf } from "./prices.js";

/** The simulator counts o200k tokens. This bills its prompts as a tokeniser that counts `factor` times as many would. */
export function scaleInput(model: Model, factor: number): Model {
  if (factor === 1) return model;
  const { prices } = model.profile;
  return wrapModel(model, async (request, send) => {
    const reply = await send(request);
    const usage = {
      uncachedInput: Math.round(reply.usage.uncachedInput * factor),
      cacheRead: Math.round(reply.usage.cacheRead * factor),
      cacheWrite: Math.round(reply.usage.cacheWrite * factor),
      output: reply.usage.output,
    };
    return { ...reply, usage, costUsd: prices && costOf(prices, usage, { at: reply.startedAt }) };
  });
}

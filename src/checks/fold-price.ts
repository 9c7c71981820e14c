import { sharedPrefixLength } from "../conversation/compare.js";
import { countTokens } from "../conversation/tokens.js";
import { type Rates, ratesFor } from "../models/prices.js";
import type { Profile } from "../models/profile.js";
import { resolveProfile } from "../models/resolve.js";
import type { CheckedFold } from "./record.js";

/** What a fold costs at once, and what it saves from then on, with a warm cache. */
export interface FoldPrice {
  /** The tokens that were cached, and that the next request has to write again. */
  rewritten: number;
  costUsd: number;
  savesUsdPerRequest: number;
}

/** The model whose prices a compactor's folds are reckoned in. An agent names its own. */
export function defaultPricing(): Profile {
  return resolveProfile("sim/anthropic");
}

export function ratesOf({ name, prices }: Profile, tokens: number): Rates {
  if (!prices) throw new Error(`${name} has no prices.`);
  return ratesFor(prices, tokens);
}

/** The tokens of the last request that the fold has kept behind its first change. What came since was never cached. */
function rewrittenBy({ before, messages }: CheckedFold): number {
  const unsent = before.slice(
    Math.max(
      0,
      before.findLastIndex(({ role }) => role === "assistant"),
    ),
  );
  const changed = messages.slice(sharedPrefixLength(before, messages));
  return Math.max(0, countTokens(changed) - countTokens(unsent));
}

export function priceOf(fold: CheckedFold, pricing: Profile): FoldPrice {
  const { cacheRead, cacheWrite, input, output } = ratesOf(pricing, fold.tokensBefore);
  const rewritten = rewrittenBy(fold);
  const summaryUsd = fold.calls.reduce((sum, { request, reply }) => {
    const cached = countTokens(request.messages.slice(0, sharedPrefixLength(request.messages, fold.before)));
    const sent = cached * cacheRead + (countTokens(request.messages) - cached) * input;
    return sum + (reply ? sent + reply.usage.output * output : 0);
  }, 0);
  return {
    rewritten,
    costUsd: rewritten * (cacheWrite - cacheRead) + summaryUsd,
    savesUsdPerRequest: (fold.tokensBefore - fold.tokensAfter) * cacheRead,
  };
}

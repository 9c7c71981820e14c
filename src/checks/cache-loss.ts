import { isDeepStrictEqual } from "node:util";
import { countTokens } from "../conversation/tokens.js";
import { describeMoney } from "../serve/break-text.js";
import type { Fault } from "./check.js";
import { defaultPricing, priceOf, ratesOf } from "./fold-price.js";
import type { CheckedFold } from "./record.js";

/** What the prompts of a conversation cost, and how much of that went to cache breaks at which nothing was folded. */
export interface CacheLossShare {
  lostUsd: number;
  billUsd: number;
  /** The cause of the dearest breaks. */
  cause: string;
}

const percent = (share: number): string => `${Number((share * 100).toFixed(1))}%`;

export function describeCacheLoss({ lostUsd, billUsd, cause }: CacheLossShare): string {
  const share = `${percent(lostUsd / billUsd)} of the simulated bill for prompts`;
  return `Cache breaks between compactions cost ${share} (${describeMoney(lostUsd)} of ${describeMoney(billUsd)}). The main cause: ${cause}.`;
}

export function cacheLossFault(loss: CacheLossShare, most: number | undefined): Fault | undefined {
  if (most === undefined || loss.lostUsd <= loss.billUsd * most) return undefined;
  return {
    seen: `${describeCacheLoss(loss)} The limit is ${percent(most)}.`,
    advice:
      "Between compactions only append, keep the tools and settings the same, and put any cache marker at the end.",
  };
}

/** The tools and options of the requests after a call. Options hold until they are set again. */
function settingsOf({ options, stored, job: { after } }: CheckedFold): { options: object; tools: unknown } {
  return {
    options: { ...(after && settingsOf(after).options), ...options },
    tools: stored?.tools.map(({ name, description, parameters }) => [name, description, parameters]),
  };
}

/** The same for a compactor that is called after every request. A call that makes no room is no fold. */
export function cacheLossOf(calls: readonly CheckedFold[]): CacheLossShare {
  const loss = { lostUsd: 0, billUsd: 0, cause: "history rewritten" };
  const pricing = defaultPricing();
  for (const call of calls) {
    const { after, added = [] } = call.job;
    if (!after) continue;
    const { cacheRead, cacheWrite } = ratesOf(pricing, call.tokensAfter);
    const fresh = Math.min(countTokens(added), call.tokensAfter);
    const resets = !isDeepStrictEqual(settingsOf(call), settingsOf(after));
    const rewritten = resets ? call.tokensAfter - fresh : priceOf(call, pricing).rewritten;
    const lostUsd = rewritten * (cacheWrite - cacheRead);
    loss.billUsd += fresh * cacheWrite + (call.tokensAfter - fresh) * cacheRead + lostUsd;
    if (call.outcome === "folded") continue;
    loss.lostUsd += lostUsd;
    if (resets) loss.cause = "options or tools changed";
  }
  return loss;
}

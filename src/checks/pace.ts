import { tookEffect } from "../compaction/fold.js";
import type { Message } from "../conversation/message.js";
import type { Profile } from "../models/profile.js";
import { describeMoney } from "../serve/break-text.js";
import { sum } from "../stats/sum.js";
import { plural } from "../text/format.js";
import { sizeBefore } from "./agent/observe.js";
import { STEP } from "./agent/turn-writer.js";
import { type Fault, tokens } from "./check.js";
import { priceOf } from "./fold-price.js";
import type { CheckedFold } from "./record.js";

/** A fold that follows the last one within this many steps of work has come again at once. */
export const AT_ONCE = 2.5;
const MOST_REQUESTS_BETWEEN = 3;
/** One or two close folds happen to a sound design, just before it has to summarise. */
const LEAST_WASTED = 3;
/** Under this share of the window, nothing presses for a fold. */
export const NEARLY_EMPTY = 0.25;

const replies = (messages: readonly Message[]): number => messages.filter(({ role }) => role === "assistant").length;

/**
 * Folds that the next one followed closely, and that had not paid for themselves by then. To wait, and do both at
 * once, would have been cheaper. A summary after a prune that was not enough is no repeat, and nor is the reverse.
 */
export function thrashing(all: readonly CheckedFold[], pricing: Profile): Fault | undefined {
  const folds = all.filter(tookEffect);
  const wasted = folds.flatMap((fold, index) => {
    const next = folds[index + 1];
    if (!next || fold.calls.length > 0 !== next.calls.length > 0) return [];
    const requests = replies(next.before) - replies(fold.messages);
    if (requests > MOST_REQUESTS_BETWEEN || next.tokensBefore - fold.tokensAfter >= fold.window * STEP * AT_ONCE)
      return [];
    const { costUsd, savesUsdPerRequest } = priceOf(fold, pricing);
    const savedUsd = Math.max(0, savesUsdPerRequest * requests);
    return costUsd > savedUsd ? [{ costUsd, savedUsd }] : [];
  });
  if (wasted.length < LEAST_WASTED) return undefined;
  const total = (part: "costUsd" | "savedUsd"): string => describeMoney(sum(wasted.map((one) => one[part])));
  return {
    seen:
      `It compacts too often: ${wasted.length} of ${folds.length} compactions were followed by another within ` +
      `${MOST_REQUESTS_BETWEEN} requests. They cost ${total("costUsd")} and saved ${total("savedUsd")} until the next, ` +
      `simulated for ${pricing.provider}/${pricing.name}.`,
    advice:
      "Compact well below the trigger, and decline a compaction that would free little. Each one breaks the cache.",
  };
}

/** A warning for the first fold that came with the window nearly empty. */
export function earlyFold(folds: readonly CheckedFold[], pricing: Profile): string | undefined {
  const early = folds.find((fold) => tookEffect(fold) && sizeBefore(fold) < fold.window * NEARLY_EMPTY);
  if (!early) return undefined;
  const { costUsd, rewritten, savesUsdPerRequest } = priceOf(early, pricing);
  const empty = Math.round(100 - (100 * sizeBefore(early)) / early.window);
  const requests = plural(Math.max(1, Math.ceil(costUsd / savesUsdPerRequest)), "request");
  return (
    `It compacted at ${tokens(sizeBefore(early))}, with ${empty}% of the window empty. That compaction rewrote ` +
    `${tokens(rewritten)} of the cache and cost ${describeMoney(costUsd)}, simulated for ${pricing.provider}/${pricing.name}. ` +
    `${savesUsdPerRequest > 0 ? `It takes ${requests} to earn that back` : "It saved nothing"}. ` +
    "If that is not deliberate, set the trigger as a share of the window."
  );
}

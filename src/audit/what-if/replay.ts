import { tokensOf } from "../../cache/prompt.js";
import type { Rates } from "../../models/prices.js";
import { costAt, totalOf } from "../../models/prices.js";
import { addUsage, NO_USAGE, promptTokens, type Usage } from "../../models/usage.js";
import { HORIZON_TURNS } from "../../probes/mining/cuts.js";
import { followsIdle } from "../billed-turns.js";
import { summaryCost } from "../folds.js";
import { loggedProfile } from "../logged-model.js";
import type { Pricing } from "../pricing.js";
import { AnchoredCache } from "./anchored-cache.js";
import { type ReplayBlock, shrink } from "./blocks.js";
import type { ReplayedFold } from "./forgetting.js";
import { maintain } from "./maintain.js";
import type { Policy } from "./policy.js";
import type { ReplayScript, ReplayStep } from "./steps.js";

/** What a transcript's turns come to under one policy. */
export interface Replay {
  /** Of the turns, without the summarising calls. */
  usage: Usage;
  turnsUsd: number;
  summariesUsd: number;
  folds: number;
  peakTokens: number;
  /** False if a prompt would be longer than the model's window and than any that the log shows. */
  fitsWindow: boolean;
  /** One more request of average size, which fetches a tool result of average size that later requests then carry. */
  rereadUsd: number;
  replayedFolds: ReplayedFold[];
}

/** Every request of the script must have prices. */
export function replay(script: ReplayScript, policy: Policy, pricing: Pricing): Replay {
  const { steps, headTokens } = script;
  const ratesAt = (step: ReplayStep, prompt: number): Rates => pricing.ratesAtSize(step.request, prompt) as Rates;
  const cache = new AnchoredCache(script, policy);
  const recordedPeak = Math.max(...steps.map((step) => step.prompt));
  const results = steps.flatMap((step) => step.newBlocks).filter(isResult);
  const resultTokens = tokensOf(results) / Math.max(1, results.length);
  const total = {
    usage: { ...NO_USAGE },
    turnsUsd: 0,
    summariesUsd: 0,
    folds: 0,
    peakTokens: 0,
    fitsWindow: true,
    rereadUsd: 0,
  };
  let context: readonly ReplayBlock[] = [];
  const replayedFolds: ReplayedFold[] = [];
  /** The folds whose re-reads the context would still carry. */
  let recent: { fold: ReplayedFold; index: number }[] = [];

  function maintained(step: ReplayStep, index: number): readonly ReplayBlock[] {
    if (policy.maintain === "as-recorded") {
      if (!step.folded) return context;
      total.folds += step.folds.length;
      const compaction = step.folds.findLast((fold) => fold.kind === "compaction");
      const saved = Math.max(0, tokensOf(context) - tokensOf(step.folded));
      if (compaction) total.summariesUsd += summaryCost(compaction, step, saved, pricing) ?? 0;
      return step.folded;
    }
    const action = policy.maintain?.({
      messages: context,
      tokens: headTokens + tokensOf(context),
      pauseSeconds: step.pauseSeconds ?? 0,
      cold: index > 0 && followsIdle(step, cache.isLongLived(step)),
    });
    const after = action && maintain(context, action, policy.name, step.turn);
    if (!after) return context;
    total.folds++;
    const { input = 0, output = 0 } = after.summaryCall ?? {};
    total.summariesUsd += totalOf(costAt(ratesAt(step, input), { ...NO_USAGE, uncachedInput: input, output }));
    return after.context;
  }

  steps.forEach((step, index) => {
    context = shrink(context, step.shrunk).concat(step.newBlocks);
    const before = context;
    context = maintained(step, index);
    const { usage, longWrite } = cache.send(index, context);
    const prompt = promptTokens(usage);
    const rates = ratesAt(step, prompt);
    total.usage = addUsage(total.usage, usage);
    total.turnsUsd += totalOf(costAt(rates, usage, longWrite));
    total.peakTokens = Math.max(total.peakTokens, prompt);
    total.fitsWindow &&= prompt <= Math.max(recordedPeak, loggedProfile(step.request.model).window);
    const usdPerRequest = prompt * rates.cacheRead + usage.output * rates.output;
    const summarised =
      context !== before && context[0]?.kind === "summary" && context[0].segment.key !== before[0]?.segment.key;
    recent = summarised ? [] : recent.filter((earlier) => index - earlier.index < HORIZON_TURNS);
    for (const { fold } of recent) fold.usdPerToken += rates.cacheRead;
    if (context !== before) {
      const droppedTokens = Math.max(0, tokensOf(before) - tokensOf(context));
      const usdPerToken = longWrite > 0 ? rates.cacheWriteLong : rates.cacheWrite;
      const fold: ReplayedFold = {
        kind: summarised ? "compaction" : "prune",
        droppedTokens,
        usdPerToken,
        usdPerRequest,
      };
      replayedFolds.push(fold);
      recent.push({ fold, index });
    }
    const extraRequest = usdPerRequest + resultTokens * rates.cacheWrite;
    const carried = tokensOf(context.filter(isResult)) * rates.cacheRead;
    total.rereadUsd += extraRequest / steps.length + carried / Math.max(1, results.length);
  });
  return { ...total, replayedFolds };
}

function isResult({ kind }: ReplayBlock): boolean {
  return kind === "tool-result";
}

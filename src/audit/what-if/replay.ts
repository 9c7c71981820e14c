import { tokensOf } from "../../cache/prompt.js";
import type { Rates } from "../../models/prices.js";
import { addUsage, NO_USAGE, promptTokens, type Usage } from "../../models/usage.js";
import { followsIdle } from "../billed-turns.js";
import { summaryCost } from "../folds.js";
import { loggedProfile } from "../logged-model.js";
import { costAt, type Pricing, totalOf } from "../pricing.js";
import { AnchoredCache } from "./anchored-cache.js";
import { type Block, shrink } from "./blocks.js";
import { maintain } from "./maintain.js";
import type { Policy } from "./policy.js";
import type { Script, Step } from "./steps.js";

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
}

/** Every request of the script must have prices. */
export function replay(script: Script, policy: Policy, pricing: Pricing): Replay {
  const { steps, headTokens } = script;
  const ratesAt = (step: Step, prompt: number): Rates => pricing.ratesAtSize(step.request, prompt) as Rates;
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
  let context: readonly Block[] = [];

  function maintained(step: Step, index: number): readonly Block[] {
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
    context = maintained(step, index);
    const { usage, longWrite } = cache.send(index, context);
    const prompt = promptTokens(usage);
    const rates = ratesAt(step, prompt);
    total.usage = addUsage(total.usage, usage);
    total.turnsUsd += totalOf(costAt(rates, usage, longWrite));
    total.peakTokens = Math.max(total.peakTokens, prompt);
    total.fitsWindow &&= prompt <= Math.max(recordedPeak, loggedProfile(step.request.model).window);
    const extraRequest = prompt * rates.cacheRead + resultTokens * rates.cacheWrite + usage.output * rates.output;
    const carried = tokensOf(context.filter(isResult)) * rates.cacheRead;
    total.rereadUsd += extraRequest / steps.length + carried / Math.max(1, results.length);
  });
  return total;
}

function isResult({ kind }: Block): boolean {
  return kind === "tool-result";
}

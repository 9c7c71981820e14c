import { z } from "zod";
import { InputError, parseInput } from "../../errors.js";
import { groupBy } from "../../group.js";
import { addUsage } from "../../models/usage.js";
import { sum } from "../../stats/sum.js";
import { auditPaths, NO_WHAT_IF } from "../report.js";
import type { Advice } from "./advice.js";
import type { PolicyCost, WhatIf } from "./costs.js";
import { RECORDED } from "./plans.js";
import type { SearchOptions, TradeOffs } from "./search.js";

const count = z.number().int().nonnegative().optional();
const sizesSchema = z.object({
  triggerTokens: count,
  tailTokens: count,
  summaryTokens: count,
  maxAddedCompactions: count,
});

/** One policy over several logs. What it loses on some of them offsets what it saves on others. */
function combined(costs: readonly [PolicyCost, ...PolicyCost[]]): PolicyCost {
  const total = (figure: (cost: PolicyCost) => number | null): number => sum(costs.map((cost) => figure(cost) ?? 0));
  const savedUsd = total((cost) => cost.savedUsd);
  const cancellable = total((cost) => (cost.rereadsToCancel ? cost.savedUsd : 0));
  const rereads = total((cost) => cost.rereadsToCancel) * Math.min(1, savedUsd / cancellable);
  return {
    ...costs[0],
    savedUsd,
    costUsd: total((cost) => cost.costUsd),
    summariesUsd: total((cost) => cost.summariesUsd),
    rereadsUsd: total((cost) => cost.rereadsUsd),
    rereadsToCancel: rereads > 0 ? Math.ceil(rereads) : null,
    folds: total((cost) => cost.folds),
    compactions: total((cost) => cost.compactions),
    peakTokens: costs.reduce((most, cost) => Math.max(most, cost.peakTokens), 0),
    fitsWindow: costs.every((cost) => cost.fitsWindow),
    usage: costs.map((cost) => cost.usage).reduce(addUsage),
  };
}

/** Where a log's provider does not offer a policy, that log stays as recorded. */
function combinedPolicies(results: readonly WhatIf[]): PolicyCost[] {
  const byName = groupBy(
    results.flatMap(({ policies }) => policies),
    ({ policy }) => policy,
  );
  return Array.from(byName, ([name, costs]) => {
    const lacking = results.filter(({ policies }) => !policies.some(({ policy }) => policy === name));
    return combined([
      ...costs,
      ...lacking.flatMap(({ policies }) => policies.filter(({ policy }) => policy === RECORDED.name)),
    ]);
  }).sort((a, b) => a.costUsd - b.costUsd);
}

/**
 * What the turns and pauses of some logs would have cost under other policies, had the agent acted the same but for
 * re-reads. It takes files, folders and the names of samples. Without `policies`, the built-in ones are searched for
 * advice. The recorded policy is always priced.
 */
export async function whatIf(
  paths: string | readonly string[],
  options: SearchOptions = {},
): Promise<WhatIf & { tradeOffs: TradeOffs; advice: Advice | null }> {
  const sizes = parseInput(sizesSchema, options, "whatIf has a bad option");
  const { report } = await auditPaths([paths].flat(), { whatIf: { ...sizes, policies: options.policies } });
  const { files, skipped, tradeOffs, advice = null } = report;
  const unread = skipped.find(({ named }) => named);
  if (unread) throw new InputError(`${unread.path}: ${unread.reason}`);
  const leftOut = files.flatMap(({ path, warnings }) =>
    warnings.filter((warning) => warning.startsWith(NO_WHAT_IF)).map((warning) => `${path}: ${warning}.`),
  );
  const results = files.flatMap((file) => file.whatIf ?? []);
  const [first] = results;
  if (!first || !tradeOffs)
    throw new InputError(leftOut[0] ?? `${[paths].flat().join(", ")}: no transcript was found.`);
  if (files.length === 1 && skipped.length === 0) return { ...first, tradeOffs, advice };
  return {
    ...first,
    billedUsd: sum(results.map(({ billedUsd }) => billedUsd)),
    replayedUsd: sum(results.map(({ replayedUsd }) => replayedUsd)),
    policies: combinedPolicies(results),
    warnings: [
      ...files.flatMap(({ path, whatIf }) => whatIf?.warnings.map((warning) => `${path}: ${warning}`) ?? []),
      ...leftOut,
      ...skipped.map(({ path, reason }) => `${path}: ${reason}`),
    ],
    tradeOffs,
    advice,
  };
}

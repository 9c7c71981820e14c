import { type CostParts, costAt, costOfSearches, type Rates, sumKnown, totalOf } from "../models/prices.js";
import { addUsage, NO_USAGE, type Usage, usageBeyond } from "../models/usage.js";
import { sum } from "../stats/sum.js";
import type { Request } from "../transcripts/log.js";
import { listPrices } from "./logged-model.js";
import type { Pricing } from "./pricing.js";

export interface ModelBill {
  model: string;
  requests: number;
  usage: Usage;
  /** Null when the model has no prices and the log no costs. */
  costUsd: number | null;
  costByPart: CostParts | null;
  /** The provider's searches, and their part of `costUsd`. Zero dollars where the cost is the log's own. */
  searches: number;
  searchesUsd: number;
  /** What speed and service tiers added to the list price. Negative for a discount. */
  tiersUsd: number;
  /** Whether the costs are the log's own or come from list prices. A model with both has two bills. */
  pricedBy: "log" | "list";
}

/** Adds up the bills of each model, costliest first. */
export function mergeBills(bills: Iterable<ModelBill>): ModelBill[] {
  const merged = { log: new Map<string, ModelBill>(), list: new Map<string, ModelBill>() };
  for (const bill of bills) {
    const sum = merged[bill.pricedBy].get(bill.model);
    if (!sum) {
      merged[bill.pricedBy].set(bill.model, { ...bill });
      continue;
    }
    sum.requests += bill.requests;
    sum.usage = addUsage(sum.usage, bill.usage);
    sum.costUsd = sumKnown([sum.costUsd, bill.costUsd]);
    sum.searches += bill.searches;
    sum.searchesUsd += bill.searchesUsd;
    sum.tiersUsd += bill.tiersUsd;
    sum.costByPart = sum.costByPart && bill.costByPart && addUsage(sum.costByPart, bill.costByPart);
  }
  return [...merged.log.values(), ...merged.list.values()].sort((a, b) => (b.costUsd ?? 0) - (a.costUsd ?? 0));
}

/** What a request adds to the bill: all of it, or what a copy holds beyond the one that was billed. */
function billOf(request: Request, pricing: Pricing): ModelBill {
  const { model, cost, billedElsewhere: billed } = request;
  const usage = billed ? usageBeyond(request.usage, billed.usage) : request.usage;
  const searches = Math.max(0, (request.searches ?? 0) - (billed?.searches ?? 0));
  const longWrite = Math.min(usage.cacheWrite, Math.max(0, (request.longWrite ?? 0) - (billed?.longWrite ?? 0)));
  const tokensAt = (rates: Rates | null): CostParts | null => rates && costAt(rates, usage, longWrite);
  const costByPart = billed ? tokensAt(pricing.rates(request)) : pricing.parts(request);
  const listed = cost === undefined;
  const prices = listed && searches > 0 ? listPrices(model, request.at) : null;
  const searchesUsd = prices ? costOfSearches(prices, searches) : 0;
  const standard = listed && request.tiers && tokensAt(pricing.rates({ ...request, tiers: undefined }));
  return {
    model,
    requests: billed ? 0 : 1,
    usage,
    costUsd: typeof cost === "number" && !billed ? cost : costByPart && totalOf(costByPart) + searchesUsd,
    costByPart,
    searches,
    searchesUsd,
    tiersUsd: standard && costByPart ? totalOf(costByPart) - totalOf(standard) : 0,
    pricedBy: listed ? "list" : "log",
  };
}

export function* billsOf(requests: readonly Request[], pricing: Pricing): Generator<ModelBill> {
  for (const request of requests) {
    const bill = billOf(request, pricing);
    if (bill.requests > 0 || bill.searches > 0 || totalOf(bill.usage) > 0) yield bill;
  }
}

/** The charges that a log shows and that the price lists do not. */
export function unpricedCharges(requests: readonly Request[]): string[] {
  const charges = new Set<string>();
  for (const { model, at, cost, tiers, searches } of requests) {
    const prices = cost === undefined && (tiers || searches) && listPrices(model, at);
    if (!prices) continue;
    for (const tier of tiers ?? []) {
      if (!prices.tiers?.[tier]) charges.add(`${model} has no known price for ${tier}, so the standard one is billed`);
    }
    if (searches && !prices.searches) charges.add(`${model} has no known price for searches, so they are not billed`);
  }
  return [...charges];
}

/** What is known of the bill of some files. A model without prices adds nothing, and with no prices at all it is null. */
export function knownUsd(files: readonly { costUsd: number | null; models: readonly ModelBill[] }[]): number | null {
  const known = files.flatMap(({ costUsd, models }) => costUsd ?? models.flatMap((bill) => bill.costUsd ?? []));
  return known.length === 0 ? null : sum(known);
}

export function totalUsage(bills: readonly ModelBill[]): Usage {
  return bills.reduce((sum, bill) => addUsage(sum, bill.usage), { ...NO_USAGE });
}

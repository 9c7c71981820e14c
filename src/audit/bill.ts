import { type CostParts, sumKnown, totalOf } from "../models/prices.js";
import { addUsage, NO_USAGE, type Usage } from "../models/usage.js";
import type { Request } from "../transcripts/log.js";
import type { Pricing } from "./pricing.js";

export interface ModelBill {
  model: string;
  requests: number;
  usage: Usage;
  /** Null when the model has no prices and the log no costs. */
  costUsd: number | null;
  costByPart: CostParts | null;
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
    sum.costByPart = sum.costByPart && bill.costByPart && addUsage(sum.costByPart, bill.costByPart);
  }
  return [...merged.log.values(), ...merged.list.values()].sort((a, b) => (b.costUsd ?? 0) - (a.costUsd ?? 0));
}

export function* billsOf(requests: readonly Request[], pricing: Pricing): Generator<ModelBill> {
  for (const request of requests) {
    const { model, usage, cost } = request;
    const costByPart = pricing.parts(request);
    const costUsd = typeof cost === "number" ? cost : costByPart && totalOf(costByPart);
    yield { model, requests: 1, usage, costUsd, costByPart, pricedBy: cost === undefined ? "list" : "log" };
  }
}

export function totalUsage(bills: readonly ModelBill[]): Usage {
  return bills.reduce((sum, bill) => addUsage(sum, bill.usage), { ...NO_USAGE });
}

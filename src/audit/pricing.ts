import { type CostParts, costAt, type Rates, ratesFor, totalOf } from "../models/prices.js";
import { NO_USAGE, promptTokens, USAGE_PARTS, type Usage } from "../models/usage.js";
import type { Request } from "../transcripts/log.js";
import { listPrices } from "./logged-model.js";

function listRates({ model, at, tiers }: Request, prompt: number): Rates | null {
  const prices = listPrices(model, at);
  return prices && ratesFor(prices, prompt, at, tiers);
}

function scaled(rates: Rates, factor: (rate: keyof Rates) => number): Rates {
  return {
    input: rates.input * factor("input"),
    output: rates.output * factor("output"),
    cacheRead: rates.cacheRead * factor("cacheRead"),
    cacheWrite: rates.cacheWrite * factor("cacheWrite"),
    cacheWriteLong: rates.cacheWriteLong * factor("cacheWriteLong"),
  };
}

function ownCost(usage: Usage, { uncachedInput: input, cacheRead, cacheWrite, output }: CostParts): CostParts {
  return costAt({ input, cacheRead, cacheWrite, cacheWriteLong: cacheWrite, output }, usage);
}

/** Rates from a request's own costs, then from its model's `others`, then from list prices in the same proportion. */
function ownRates(
  usage: Usage,
  cost: CostParts,
  longWrite: number,
  others: Partial<Usage>,
  listed: Rates | null,
): Rates {
  const longFactor = listed?.cacheWrite ? listed.cacheWriteLong / listed.cacheWrite : 1;
  const billed = { ...usage, cacheWrite: usage.cacheWrite + longWrite * (longFactor - 1) };
  const own = (part: keyof Usage): number | undefined => (billed[part] > 0 ? cost[part] / billed[part] : others[part]);
  const listedCost = listed ? totalOf(costAt(listed, usage, longWrite)) : 0;
  const likeListed = (rate: keyof Rates): number =>
    listed && listedCost > 0
      ? (listed[rate] * totalOf(cost)) / listedCost
      : (own("uncachedInput") ?? own("cacheWrite") ?? 0);
  const cacheWrite = own("cacheWrite") ?? likeListed("cacheWrite");
  return {
    input: own("uncachedInput") ?? likeListed("input"),
    output: own("output") ?? likeListed("output"),
    cacheRead: own("cacheRead") ?? likeListed("cacheRead"),
    cacheWrite,
    cacheWriteLong: cacheWrite * longFactor,
  };
}

/** Prices the requests of one log: by the log's own costs where it has them, and else by list prices. */
export class Pricing {
  /** A full miss reads nothing, so what a read costs has to come from the model's other requests. */
  private readonly logged = new Map<string, Partial<Usage>>();

  constructor(requests: readonly Request[]) {
    for (const { model, usage, cost, longWrite } of requests) {
      if (typeof cost !== "object") continue;
      const rates = this.logged.get(model) ?? {};
      this.logged.set(model, rates);
      for (const part of USAGE_PARTS) {
        if (usage[part] > 0 && !(part === "cacheWrite" && longWrite)) rates[part] ??= cost.perToken[part];
      }
    }
  }

  parts(request: Request): CostParts | null {
    if (typeof request.cost === "object") return ownCost(request.usage, request.cost.perToken);
    const rates = this.rates(request);
    return rates && costAt(rates, request.usage, request.longWrite);
  }

  /** Dollars per token for this request. */
  rates(request: Request): Rates | null {
    const { usage, cost, longWrite = 0 } = request;
    const listed = listRates(request, request.prompt ?? promptTokens(usage));
    if (cost === undefined) return listed;
    if (typeof cost === "number") {
      const listedCost = totalOf(listed ? costAt(listed, usage, longWrite) : NO_USAGE);
      return listed && listedCost > 0 ? scaled(listed, () => cost / listedCost) : null;
    }
    return ownRates(usage, ownCost(usage, cost.perToken), longWrite, this.logged.get(request.model) ?? {}, listed);
  }

  /** `ratesAtSize` for many sizes. There are two tiers at most, so each is worked out once. */
  ratesBySize(request: Request): (prompt: number) => Rates | null {
    const longFrom = listPrices(request.model, request.at)?.above?.tokens;
    const short = this.ratesAtSize(request, 0);
    if (longFrom === undefined) return () => short;
    const long = this.ratesAtSize(request, longFrom + 1);
    return (prompt) => (prompt > longFrom ? long : short);
  }

  /** The rates had the request's prompt been this long, which may put it in another price tier. */
  ratesAtSize(request: Request, prompt: number): Rates | null {
    const rates = this.rates(request);
    const [was, is] = [listRates(request, promptTokens(request.usage)), listRates(request, prompt)];
    return rates && was && is ? scaled(rates, (rate) => (was[rate] > 0 ? is[rate] / was[rate] : 1)) : rates;
  }
}

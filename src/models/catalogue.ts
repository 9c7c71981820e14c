import { calcPrice, type ModelPrice } from "@pydantic/genai-prices";
import type { Prices } from "./prices.js";

type CatalogueRate = ModelPrice[keyof ModelPrice];

export function rateAt(rate: CatalogueRate, tier: "base" | "above"): number | undefined {
  if (rate === undefined || typeof rate === "number") return rate;
  return tier === "base" ? rate.base : (rate.tiers[0]?.price ?? rate.base);
}

function ratesAt(price: ModelPrice, tier: "base" | "above"): Prices | null {
  const input = rateAt(price.input_mtok, tier);
  const output = rateAt(price.output_mtok, tier);
  if (input === undefined || output === undefined) return null;
  return {
    input,
    output,
    cacheRead: rateAt(price.cache_read_mtok, tier),
    cacheWrite: rateAt(price.cache_write_mtok, tier),
    cacheWriteLong: rateAt(price.cache_write_1h_mtok, tier),
  };
}

/** What @pydantic/genai-prices knows of a model on the given day. It reads bundled data and fetches nothing. */
export function catalogueEntry(
  name: string,
  options: { providerId?: string; timestamp: Date },
): { prices: Prices | null; window?: number } | undefined {
  const found = calcPrice({}, name, options);
  if (!found) return undefined;
  const { model_price: price, model } = found;
  const base = ratesAt(price, "base");
  const above = ratesAt(price, "above");
  const tokens = typeof price.input_mtok === "object" ? price.input_mtok.tiers[0]?.start : undefined;
  return {
    prices: base && above && tokens ? { ...base, above: { tokens, ...above } } : base,
    window: model.context_window,
  };
}

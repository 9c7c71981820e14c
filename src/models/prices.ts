import { z } from "zod";
import { promptTokens, type Usage } from "./usage.js";

const rate = z.number().nonnegative();
const ratesShape = {
  input: rate,
  output: rate,
  /** Defaults to `input`, as do the two write rates. */
  cacheRead: rate.optional(),
  cacheWrite: rate.optional(),
  /** A write with the long lifetime. */
  cacheWriteLong: rate.optional(),
};

export const pricesSchema = z.strictObject({
  ...ratesShape,
  /** Rates for the whole request once its prompt is longer than `tokens`. */
  above: z.strictObject({ tokens: z.number(), ...ratesShape }).optional(),
  /** Every rate is multiplied by `factor` outside these UTC hours of Monday to Friday. */
  offPeak: z.strictObject({ factor: rate, peakHours: z.array(z.tuple([z.number(), z.number()])) }).optional(),
  /** What each tier, such as `speed=fast`, multiplies every rate by. A request's tiers multiply each other. */
  tiers: z.record(z.string(), rate).optional(),
  /** Dollars for 1,000 searches that the provider runs. */
  searches: rate.optional(),
});

/** US dollars per million tokens. */
export type Prices = z.infer<typeof pricesSchema>;

/** US dollars per token. */
export type Rates = Record<keyof typeof ratesShape, number>;

function timeFactor({ offPeak }: Prices, at: number | undefined): number {
  if (!offPeak || at === undefined) return 1;
  const date = new Date(at);
  const weekday = date.getUTCDay() >= 1 && date.getUTCDay() <= 5;
  const hour = date.getUTCHours();
  return weekday && offPeak.peakHours.some(([from, to]) => hour >= from && hour < to) ? 1 : offPeak.factor;
}

/** The rates for a prompt of this size. Without a time the peak rates apply, and a tier without a price changes nothing. */
export function ratesFor(prices: Prices, prompt: number, at?: number, tiers?: readonly string[]): Rates {
  const size = prices.above && prompt > prices.above.tokens ? prices.above : prices;
  let perToken = timeFactor(prices, at) / 1e6;
  for (const name of tiers ?? []) perToken *= prices.tiers?.[name] ?? 1;
  const cacheWrite = size.cacheWrite ?? size.input;
  return {
    input: size.input * perToken,
    output: size.output * perToken,
    cacheRead: (size.cacheRead ?? size.input) * perToken,
    cacheWrite: cacheWrite * perToken,
    cacheWriteLong: (size.cacheWriteLong ?? cacheWrite) * perToken,
  };
}

/** What decides a request's price, beside its model and its tokens. */
export interface PriceTerms {
  /** When it was sent, in milliseconds since 1970. */
  at?: number;
  /** The part of `usage.cacheWrite` that had the long lifetime. */
  longWrite?: number;
  /** Each field of the usage that is not at its standard value, as `field=value`. */
  tiers?: readonly string[];
  /** Searches that the provider ran, which it bills by number. */
  searches?: number;
}

/** Dollars for each part of the usage. */
export type CostParts = Usage;

export function totalOf(parts: Usage): number {
  return promptTokens(parts) + parts.output;
}

export function costAt(rates: Rates, usage: Usage, longWrite = 0): CostParts {
  return {
    uncachedInput: usage.uncachedInput * rates.input,
    cacheRead: usage.cacheRead * rates.cacheRead,
    cacheWrite: (usage.cacheWrite - longWrite) * rates.cacheWrite + longWrite * rates.cacheWriteLong,
    output: usage.output * rates.output,
  };
}

export function costOfSearches(prices: Prices, searches = 0): number {
  return (searches * (prices.searches ?? 0)) / 1000;
}

/** The cost of one request. */
export function costOf(prices: Prices, usage: Usage, { at, longWrite, tiers, searches }: PriceTerms = {}): number {
  const rates = ratesFor(prices, promptTokens(usage), at, tiers);
  return totalOf(costAt(rates, usage, longWrite)) + costOfSearches(prices, searches);
}

/** A total is unknown when any of its parts is. It is rounded, so that the order of the parts does not show. */
export function sumKnown(values: readonly (number | null)[]): number | null {
  if (values.includes(null)) return null;
  return Math.round(values.reduce<number>((sum, value) => sum + (value ?? 0), 0) * 1e10) / 1e10;
}

/**
 * What `lost` tokens cost over a cache read. They follow what was read, and a prompt is billed in this order: long
 * writes, short writes, uncached.
 */
export function costOverRead(lost: number, billed: { cacheWrite: number; longWrite?: number }, rates: Rates): number {
  const long = Math.min(lost, billed.longWrite ?? 0);
  const written = Math.min(lost, billed.cacheWrite);
  const paid = long * rates.cacheWriteLong + (written - long) * rates.cacheWrite + (lost - written) * rates.input;
  return paid - lost * rates.cacheRead;
}

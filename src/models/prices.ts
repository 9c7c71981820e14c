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
});

/** US dollars per million tokens. */
export type Prices = z.infer<typeof pricesSchema>;

/** US dollars per token. */
export interface Rates {
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
  cacheWriteLong: number;
}

function timeFactor({ offPeak }: Prices, at: number | undefined): number {
  if (!offPeak || at === undefined) return 1;
  const date = new Date(at);
  const weekday = date.getUTCDay() >= 1 && date.getUTCDay() <= 5;
  const hour = date.getUTCHours();
  return weekday && offPeak.peakHours.some(([from, to]) => hour >= from && hour < to) ? 1 : offPeak.factor;
}

/** The rates for a prompt of this size. Without a time, the peak rates apply. */
export function ratesFor(prices: Prices, prompt: number, at?: number): Rates {
  const tier = prices.above && prompt > prices.above.tokens ? prices.above : prices;
  const perToken = timeFactor(prices, at) / 1e6;
  const cacheWrite = tier.cacheWrite ?? tier.input;
  return {
    input: tier.input * perToken,
    output: tier.output * perToken,
    cacheRead: (tier.cacheRead ?? tier.input) * perToken,
    cacheWrite: cacheWrite * perToken,
    cacheWriteLong: (tier.cacheWriteLong ?? cacheWrite) * perToken,
  };
}

/** The cost of one request. `longWrite` is the part of `usage.cacheWrite` that had the long lifetime. */
export function costOf(prices: Prices, usage: Usage, options: { at?: number; longWrite?: number } = {}): number {
  const { at, longWrite = 0 } = options;
  const rates = ratesFor(prices, promptTokens(usage), at);
  return (
    usage.uncachedInput * rates.input +
    usage.cacheRead * rates.cacheRead +
    (usage.cacheWrite - longWrite) * rates.cacheWrite +
    longWrite * rates.cacheWriteLong +
    usage.output * rates.output
  );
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

import { z } from "zod";

export const usageSchema = z.object({
  uncachedInput: z.number(),
  cacheRead: z.number(),
  cacheWrite: z.number(),
  output: z.number(),
});

/** Tokens billed, in four parts that do not overlap. */
export type Usage = z.infer<typeof usageSchema>;

export const USAGE_PARTS = ["uncachedInput", "cacheRead", "cacheWrite", "output"] as const;

export const NO_USAGE: Readonly<Usage> = { uncachedInput: 0, cacheRead: 0, cacheWrite: 0, output: 0 };

export function addUsage(a: Usage, b: Usage): Usage {
  return {
    uncachedInput: a.uncachedInput + b.uncachedInput,
    cacheRead: a.cacheRead + b.cacheRead,
    cacheWrite: a.cacheWrite + b.cacheWrite,
    output: a.output + b.output,
  };
}

/** What `a` has in each part over `b`. */
export function usageBeyond(a: Usage, b: Usage): Usage {
  return {
    uncachedInput: Math.max(0, a.uncachedInput - b.uncachedInput),
    cacheRead: Math.max(0, a.cacheRead - b.cacheRead),
    cacheWrite: Math.max(0, a.cacheWrite - b.cacheWrite),
    output: Math.max(0, a.output - b.output),
  };
}

/** The whole prompt, cached or not. */
export function promptTokens(usage: Usage): number {
  return usage.uncachedInput + usage.cacheRead + usage.cacheWrite;
}

/** The part of the prompt that was not read from the cache. */
export function missTokens(usage: Usage): number {
  return usage.uncachedInput + usage.cacheWrite;
}

/** Usage from a provider whose input figure includes cached tokens. Gemini counts some as both read and written. */
export function fromInclusiveInput(input: number, cacheRead: number, cacheWrite: number, output: number): Usage {
  return { uncachedInput: Math.max(0, input - cacheRead - cacheWrite), cacheRead, cacheWrite, output };
}

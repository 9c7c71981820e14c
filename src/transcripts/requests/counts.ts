import type { Json, JsonObject } from "../../conversation/message.js";
import { InputError } from "../../errors.js";

/** A trace's token counts. Producers differ on whether `input` includes the cached ones. */
export interface Counts {
  input: number | undefined;
  output: number | undefined;
  read: number | undefined;
  write: number | undefined;
  total: number | undefined;
}

/** The first of these fields that is there. OTLP writes its integers as text. */
export function countIn(get: (name: string) => Json | undefined, names: readonly string[]): number | undefined {
  for (const name of names) {
    const value = get(name);
    if (value == null || value === "" || value === "NaN") continue;
    const count = typeof value === "string" || typeof value === "number" ? Number(value) : Number.NaN;
    if (count >= 0 && count <= Number.MAX_SAFE_INTEGER) return count;
    throw new InputError(`${name} is not a count of tokens`);
  }
  return undefined;
}

/** Whether `input` includes the cached tokens. The figures decide where they can, and else the producer's rule does. */
export function includesCached({ input = 0, output = 0, read = 0, write = 0, total }: Counts, rule: boolean): boolean {
  if (input < read + write || total === input + read + write + output) return false;
  return total === input + output || rule;
}

/** The counts as the `usage` of a Messages reply. */
export function asUsage(counts: Counts, inclusive: boolean): JsonObject | undefined {
  const { input, output, read, write } = counts;
  if (input === undefined && output === undefined) return undefined;
  return {
    input_tokens: (input ?? 0) - (inclusive ? (read ?? 0) + (write ?? 0) : 0),
    output_tokens: output ?? 0,
    cache_read_input_tokens: read ?? (write === undefined ? null : 0),
    cache_creation_input_tokens: write ?? null,
  };
}

import { z } from "zod";
import { type BuiltInName, type BuiltInOptions, builtInCompactor } from "../compaction/built-in.js";
import type { Compactor } from "../compaction/compactor.js";
import { SCALES, type Scale } from "../generators/generator.js";
import { REASONING_LEVELS, type ReasoningLevel } from "../models/profile.js";
import { MARKER_PLACES } from "../thread/markers.js";
import type { ThreadOptions } from "../thread/run.js";
import type { Host } from "./host.js";

/** What every scenario takes. The options of `BuiltInOptions` apply to a compactor that is given by name. */
export interface ScenarioOptions extends BuiltInOptions, ThreadOptions {
  compactor?: Compactor | BuiltInName;
  /** The id of another model for the compactor to summarise with. */
  summaryModel?: string;
  /** Picks the default of every size. */
  scale?: Scale;
  seed?: number;
  reasoning?: ReasoningLevel;
  /** The compactor's window, which may be below the model's. */
  window?: number;
  /** The size that the compactor is asked to get under. */
  target?: number;
  /** @internal In place of the running test. */
  host?: Host;
}

export const DEFAULT_COMPACTOR: BuiltInName = "sequential-rolling";

/** Optional fields of an options schema, each a whole number of 1 or more. */
export function counts(...names: string[]): Record<string, z.ZodType> {
  return Object.fromEntries(names.map((name) => [name, z.int().positive().optional()]));
}

export const shareOption = z.number().min(0).max(1).optional();

export const optionsSchema = z.object({
  ...counts("window", "target", "trials", "answerTokens", "compactorTimeoutMs", "recoverySteps"),
  ...counts("sliceTokens", "summaryTokens", "sliceSummaryTokens", "concurrency"),
  model: z.object({ id: z.string(), profile: z.object({}) }, "pass the `model` of the test"),
  scale: z.enum(SCALES).optional(),
  seed: z.int().optional(),
  masks: z
    .array(
      z.union([z.string(), z.instanceof(RegExp)]).refine((mask) => "".replace(mask, "x") === "", "matches empty text"),
    )
    .optional(),
  reasoning: z.enum(REASONING_LEVELS).optional(),
  cacheMarkers: z
    .union([z.enum(MARKER_PLACES), z.instanceof(Function)], `use ${MARKER_PLACES.join(", ")} or a function`)
    .optional(),
});

/** `defaults`, except where `options` gives a value. */
export function withDefaults<Options extends object, Defaults extends Partial<Options>>(
  options: Options,
  defaults: Defaults,
): Options & { [Key in keyof Defaults & keyof Options]-?: NonNullable<Options[Key]> } {
  const given = Object.entries(options).filter(([, value]) => value !== undefined);
  return { ...defaults, ...Object.fromEntries(given) } as never;
}

export function resolveCompactor(compactor: Compactor | BuiltInName, options: BuiltInOptions): Compactor {
  return typeof compactor === "string" ? builtInCompactor(compactor, options) : compactor;
}

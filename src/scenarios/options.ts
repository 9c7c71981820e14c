import { z } from "zod";
import { type BuiltInName, type BuiltInOptions, builtInCompactor } from "../compaction/built-in.js";
import type { Compactor } from "../compaction/compactor.js";
import { parseInput } from "../errors.js";
import { type LabModel, SCALES, type Scale } from "../models/lab.js";
import { REASONING_LEVELS, type ReasoningLevel, SHAPES } from "../models/profile.js";
import { ARMS } from "./result.js";

/** What all six scenarios take. The options of `BuiltInOptions` apply to a compactor that is given by name. */
export interface ScenarioOptions extends BuiltInOptions {
  model: LabModel;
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
  /** How long the compactor may run without a model call. Default two minutes. */
  compactorTimeoutMs?: number;
}

/** A small model ignores a word limit, so at the small scale even a slice's summary gets room for what it writes. */
export const SMALL_SUMMARIES = { summaryTokens: 500, sliceSummaryTokens: 500 };

const positive = z.int().positive().optional();
const share = z.number().min(0).max(1).optional();
const POSITIVE_OPTIONS =
  "window target gens trials rounds resultBytes probesPerClass answerTokens sliceTokens summaryTokens sliceSummaryTokens attempts files lines paddingLines maxSteps concurrency compactorTimeoutMs";
const optionsSchema = z.object({
  ...Object.fromEntries(POSITIVE_OPTIONS.split(" ").map((name) => [name, positive])),
  model: z.object({ id: z.string() }),
  scale: z.enum(SCALES).optional(),
  seed: z.int().optional(),
  reasoning: z.enum(REASONING_LEVELS).optional(),
  threshold: share,
  passRatio: share,
  arms: z.array(z.enum(ARMS)).min(1).optional(),
  shapes: z.union([z.literal("all"), z.array(z.enum(SHAPES)).min(1)]).optional(),
  trigger: z.enum(["schedule", "self"]).optional(),
  phase: z.enum(["seed", "resume"]).optional(),
});

export function checkOptions(scenario: string, options: ScenarioOptions): void {
  parseInput(optionsSchema, options, `Bad option for ${scenario}`);
}

/** `defaults`, except where `options` gives a value. */
export function withDefaults<Options extends object, Defaults extends Partial<Options>>(
  options: Options,
  defaults: Defaults,
): Options & { [Key in keyof Defaults & keyof Options]-?: NonNullable<Options[Key]> } {
  const given = Object.entries(options).filter(([, value]) => value !== undefined);
  return { ...defaults, ...Object.fromEntries(given) } as never;
}

export function compactorName(compactor: Compactor | BuiltInName): string {
  return typeof compactor === "string" ? compactor : compactor.name || "custom";
}

export function resolveCompactor(compactor: Compactor | BuiltInName, options: BuiltInOptions): Compactor {
  return typeof compactor === "string" ? builtInCompactor(compactor, options) : compactor;
}

import { z } from "zod";
import { BUILT_IN_NAMES, type BuiltInName } from "../../compaction/built-in.js";
import type { Settings } from "../../experiment/settings.js";
import { SCALES } from "../../generators/generator.js";
import { GENERATOR_VERSIONS } from "../../generators/generators.js";
import { REASONING_LEVELS, SHAPES } from "../../models/profile.js";
import { ARMS } from "../../presentation/result.js";
import { MARKER_PLACES } from "../../thread/markers.js";
import {
  count,
  duration,
  flag,
  listOf,
  oneOf,
  parseVariables,
  share,
  type Variables,
  wholeNumber,
} from "./variables.js";

function allOr<Item extends z.ZodType<unknown, string>>(
  item: Item,
  advice: string,
): z.ZodType<"all" | z.output<Item>[]> {
  return z
    .string()
    .refine((text) => text === "all" || listOf(item).safeParse(text).success, advice)
    .transform((text) => (text === "all" ? "all" : listOf(item).parse(text)));
}

/** The variables that decide what is sent. A fixture stores those that were set, and its replay uses them. */
export const experimentSchema = z
  .object({
    GENERATOR: oneOf(GENERATOR_VERSIONS.map(String) as [string]).transform(Number),
    SCALE: oneOf(SCALES),
    SEED: wholeNumber,
    REASONING: oneOf(REASONING_LEVELS),
    SUMMARY_MODEL: z.string(),
    COMPACTORS: listOf(oneOf(BUILT_IN_NAMES as [BuiltInName])),
    TRIALS: count,
    GENS: count,
    WINDOW_TOKENS: count,
    ARM: oneOf([...ARMS, "both"]),
    TRIGGER: oneOf(["schedule", "self"]),
    CACHE_MARKERS: oneOf(MARKER_PLACES),
    REPORT_AT: allOr(count, "use all, or a list of folds such as 1,2,4"),
    CONTROL: flag,
    ANSWER_TOKENS: count,
    TRANSCRIPT: z.string(),
    WHOLE_HISTORY: flag,
    CUTS: count,
    CUT_TOKENS: count,
    PROBES: z.string(),
    CLASSES: listOf(z.string()),
    SLICE_TOKENS: count,
    PHASE: oneOf(["seed", "resume"]),
    IDLE: z.union([z.literal("auto"), duration], "use auto, or a duration with its unit, such as 90s, 6m or 2h"),
    PASS_RATIO: share,
    ATTEMPTS: count,
    SHAPES: allOr(oneOf(SHAPES), `use all, or a list of ${SHAPES.join(", ")}`),
    HISTORY: oneOf(["written", "native"]),
  })
  .partial();

export type Experiment = z.output<typeof experimentSchema>;

export function experimentVariables(variables: Variables): Variables {
  return Object.fromEntries(
    Object.keys(experimentSchema.shape).flatMap((name) => (variables[name] ? [[name, variables[name]]] : [])),
  );
}

export function experimentOf(variables: Variables): Experiment {
  return parseVariables(experimentSchema, variables);
}

export function asOptions(experiment: Experiment, stateDir: string): Settings {
  const { ARM } = experiment;
  return {
    compactors: experiment.COMPACTORS,
    trials: experiment.TRIALS,
    gens: experiment.GENS,
    window: experiment.WINDOW_TOKENS,
    arms: ARM === "both" ? [...ARMS] : ARM && [ARM],
    trigger: experiment.TRIGGER,
    cacheMarkers: experiment.CACHE_MARKERS,
    reportAt: experiment.REPORT_AT,
    control: experiment.CONTROL,
    answerTokens: experiment.ANSWER_TOKENS,
    transcript: experiment.TRANSCRIPT,
    wholeHistory: experiment.WHOLE_HISTORY,
    cuts: experiment.CUTS,
    cutTokens: experiment.CUT_TOKENS,
    probeFile: experiment.PROBES,
    classes: experiment.CLASSES?.filter((name) => name !== "none"),
    sliceTokens: experiment.SLICE_TOKENS,
    phase: experiment.PHASE,
    idleMs: experiment.IDLE === "auto" ? undefined : experiment.IDLE,
    untilCold: experiment.IDLE === "auto" || undefined,
    stateDir,
    passRatio: experiment.PASS_RATIO,
    attempts: experiment.ATTEMPTS,
    shapes: experiment.SHAPES,
    history: experiment.HISTORY,
  };
}

import { basename, dirname } from "node:path";
import { type BuiltInName, worksOn } from "../compaction/built-in.js";
import { InputError, unknownName } from "../errors.js";
import { slug } from "../files.js";
import { isSimulated, resolveProfile, SIMULATED_MODELS } from "../models/resolve.js";
import { cheapestModels, expandModels, matchesModel } from "../models/select.js";
import { FIXTURES, fixturesOf, stemOf, type Variant } from "./paths.js";
import { experimentOf } from "./settings/experiment.js";
import { headerIfWhole, recordedModels, storedSlug } from "./stored-fixtures.js";
import type { Worker } from "./worker.js";

export interface EvalOptions {
  /**
   * Offline, `true` also runs the test on the simulated providers, and `only` keeps real models out of it. Those are
   * all three, unless the plugin's `simulators` names fewer. By default it runs on the first until it has a fixture.
   */
  simulate?: boolean | "only";
  /** Runs the test once for each of these built-in compactors, or for those of `COMPACTORS`. */
  compactors?: readonly BuiltInName[];
  /** `TRANSCRIPT` applies to the test, and each transcript gets its own fixture. */
  takesTranscript?: boolean;
  /** A replay fails unless it gives the figures that its fixture stored. */
  asRecorded?: boolean;
}

/** One Vitest test: an eval's test on one model. */
export interface Case extends Variant {
  compactor?: BuiltInName;
  kind: "live" | "replay" | "simulated";
  /** Of its fixture and snapshots. */
  stem: string;
  note?: string;
}

export interface EvalTest {
  file: string;
  name: string;
  options: EvalOptions;
}

function variantsOf(worker: Worker, { options }: EvalTest, model: string): Omit<Case, "kind" | "stem">[] {
  const transcript = options.takesTranscript ? worker.experiment.TRANSCRIPT : undefined;
  if (!options.compactors) return [{ model, transcript }];
  const profile = resolveProfile(model, worker.config);
  const names = experimentOf(worker.experiment).COMPACTORS ?? options.compactors;
  return names.filter((name) => worksOn(name, profile)).map((compactor) => ({ model, compactor, transcript }));
}

function casesOn(worker: Worker, test: EvalTest, models: readonly string[], note?: string): Case[] {
  return models.flatMap((model) =>
    variantsOf(worker, test, model).map((variant) => ({
      ...variant,
      kind: isSimulated(model) || worker.mode.dryRun ? ("simulated" as const) : ("live" as const),
      stem: stemOf(test.file, storedSlug(worker.root, test.file, test.name), variant),
      note,
    })),
  );
}

function liveCases(worker: Worker, test: EvalTest, patterns: readonly string[] | undefined): Case[] {
  const { variables, config } = worker;
  const models = patterns ? expandModels(patterns, variables, config) : cheapestModels(variables, config);
  const note = patterns
    ? undefined
    : `MODELS is not set, so this run takes the cheapest model of each provider whose key is set: ${models.join(", ")}.`;
  return casesOn(worker, test, test.options.simulate === "only" ? models.filter(isSimulated) : models, note);
}

function recordedCases(worker: Worker, { file, name, options }: EvalTest): Case[] {
  const { root } = worker;
  const experiment = experimentOf(worker.experiment);
  const cases = fixturesOf(root, file, storedSlug(root, file, name)).map((path): Case => {
    // A damaged fixture is known by its folder alone, and its replay says what is wrong with it.
    const { model = basename(dirname(path)), compactor, settings: recorded } = headerIfWhole(root, path) ?? {};
    const stem = path.slice(FIXTURES.length + 1, -".json".length);
    return {
      model,
      compactor: compactor as BuiltInName | undefined,
      transcript: recorded?.TRANSCRIPT,
      kind: "replay",
      stem,
    };
  });
  return cases.filter(
    ({ compactor, transcript }) =>
      (!compactor || (experiment.COMPACTORS?.includes(compactor) ?? true)) &&
      (!options.takesTranscript || !experiment.TRANSCRIPT || transcript === experiment.TRANSCRIPT),
  );
}

/** A damaged fixture has only its folder's name, which is a slug. */
function isNamed(pattern: string, { model }: Case): boolean {
  const folder = slug(pattern);
  return matchesModel(pattern, model) || model === folder || (pattern.endsWith("/*") && model.startsWith(`${folder}-`));
}

function checkRecorded(worker: Worker, pattern: string, cases: readonly Case[]): void {
  if (pattern === "all" || cases.some((one) => isNamed(pattern, one))) return;
  const recorded = recordedModels(worker.root);
  if (recorded.some((model) => matchesModel(pattern, model))) return;
  const { message } = unknownName("offline model", pattern, [...recorded, ...SIMULATED_MODELS]);
  throw new InputError(`${message} To run another, set LIVE=1, and RECORD=1 to keep it as a fixture.`);
}

function offlineCases(worker: Worker, test: EvalTest, patterns: readonly string[] = ["all"]): Case[] {
  const { simulate } = test.options;
  const { simulators = SIMULATED_MODELS } = worker;
  const real = patterns.filter((pattern) => !isSimulated(pattern));
  const stored = real.length > 0 && simulate !== "only" ? recordedCases(worker, test) : [];
  for (const pattern of real) checkRecorded(worker, pattern, stored);
  const isRetired = (one: Case): boolean => worker.retired?.some((pattern) => isNamed(pattern, one)) ?? false;
  const recorded = stored.filter((one) =>
    real.some((pattern) => (pattern === "all" ? !isRetired(one) : isNamed(pattern, one))),
  );
  const named = expandModels(patterns.filter(isSimulated), worker.variables, worker.config);
  if (!patterns.includes("all")) return [...recorded, ...casesOn(worker, test, named)];
  const simulated = casesOn(worker, test, [...new Set([...named, ...(simulate ? simulators : [])])]);
  const covered = new Set([...recorded, ...simulated].map(({ compactor }) => compactor));
  const standIns = casesOn(worker, test, simulators.slice(0, 1)).filter(({ compactor }) => !covered.has(compactor));
  return [...recorded, ...simulated, ...standIns];
}

/** The models, compactors and fixtures that an eval's test runs with. */
export function casesOf(worker: Worker, test: EvalTest): Case[] {
  const patterns = worker.model ? [worker.model] : worker.settings.MODELS;
  return worker.mode.live || worker.mode.dryRun
    ? liveCases(worker, test, patterns)
    : offlineCases(worker, test, patterns);
}

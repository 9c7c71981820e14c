import type { z } from "zod";
import { InputError, parseInput } from "../errors.js";
import { hostFor, type ReportedScenario } from "../experiment/host.js";
import { optionsSchema, type ScenarioOptions, withDefaults } from "../experiment/options.js";
import { Run, type ScenarioRun } from "../experiment/run.js";
import type { Settings } from "../experiment/settings.js";
import { type BaseResult, baseResultSchema } from "../presentation/result.js";
import { type Judgement, judgementSchema } from "../verdict.js";

/** What a scenario returns: the fields that every result has, and its own. */
export type ResultOf<Details, Name extends string = string> = BaseResult & Details & { scenario: Name };

export interface ScenarioDefinition<
  Options extends ScenarioOptions = ScenarioOptions,
  Details extends object = object,
  Name extends string = string,
> extends ReportedScenario<NoInfer<ResultOf<Details, Name>>> {
  name: Name;
  /** Checks the scenario's own options before any call is made. */
  options?: z.ZodType;
  /** The options that a variable may give when the eval does not. Default all of `Settings`. */
  variables?: readonly (keyof Settings)[];
  /** Gives the verdict, its reason and any other JSON-safe fields. It makes its model calls inside `run.trial`. */
  run(run: ScenarioRun, options: Options): Promise<Details & Judgement>;
}

/** Runs a scenario. In an eval's test, pass it the test's `model`. */
export interface Scenario<Options extends ScenarioOptions, Result> {
  (options: Options): Promise<Result>;
  /** @internal */
  readonly definition: ScenarioDefinition;
}

const OWN_FIELDS = ["verdict", "reason", "compactor"];
const REPORT_FIELDS = ["test", "file", "expected", "recording", "previous", "presentation", "comparisons"];
const RESERVED = [...Object.keys(baseResultSchema.shape).filter((key) => !OWN_FIELDS.includes(key)), ...REPORT_FIELDS];

function checkReturned(name: string, returned: object): void {
  const subject = `The run() of the scenario ${name}`;
  parseInput(judgementSchema, returned, `${subject} must return { verdict, reason }`);
  const taken = RESERVED.find((key) => key in returned);
  if (taken) throw new InputError(`${subject} returns "${taken}", which foldcheck fills in. Give yours another name.`);
  JSON.stringify(returned, (key, value) => {
    const lost = value instanceof Map || value instanceof Set || ["function", "bigint"].includes(typeof value);
    if (!lost && (typeof value !== "number" || Number.isFinite(value))) return value;
    throw new InputError(`${subject} returns "${key}", which JSON cannot hold. Use arrays, plain objects and null.`);
  });
}

function chosen(settings: Settings, names: readonly string[] | undefined): Settings {
  return Object.fromEntries(
    Object.entries(settings).filter(([name, value]) => value !== undefined && (names?.includes(name) ?? true)),
  );
}

/** Makes a scenario, which gets models, trials, recording, the budget, reports and `compare` from the test that runs it. */
export function defineScenario<Options extends ScenarioOptions, Details extends object, const Name extends string>(
  definition: ScenarioDefinition<Options, Details, Name>,
): Scenario<Options, ResultOf<Details, Name>> {
  const { name } = definition;
  if (typeof name !== "string" || name.trim() === "" || typeof definition.run !== "function")
    throw new InputError("defineScenario takes an object with a `name` and a `run` function.");
  const untyped = definition as unknown as ScenarioDefinition;

  async function scenario(given: Options): Promise<ResultOf<Details, Name>> {
    parseInput(optionsSchema, given, `Bad option for ${name}`);
    const host = given.host ?? hostFor(given.model);
    const variables = host.trials.generator.readsVariables ? chosen(host.settings, definition.variables) : {};
    const options = withDefaults(given, variables as Partial<Options>) as Options;
    if (definition.options) parseInput(definition.options, options, `Bad option for ${name}`);
    const run = new Run(host, options);
    const returned = await definition.run(run, options);
    checkReturned(name, returned);
    const result = run.finish(name, returned);
    if (definition.result) parseInput(definition.result, result, `The result of ${name} does not fit its schema`);
    host.finished(result, untyped);
    return result;
  }
  return Object.assign(scenario, { definition: untyped });
}

import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import type { ModelConfig } from "../models/config.js";
import { liveModels, type OpenModel } from "../trials/live-model.js";
import { SYSTEM_CLOCK } from "../trials/trials.js";
import type { Provided } from "./channel.js";
import { type RunStore, runStore } from "./run-folder.js";
import { experimentOf, experimentVariables } from "./settings/experiment.js";
import { type Mode, modeOf } from "./settings/mode.js";
import { type RunSettings, runSettingsOf } from "./settings/run.js";
import { checkEnvFile, readVariables, type Variables } from "./settings/variables.js";

/** All that the tests of one worker share. */
export interface Worker extends Provided {
  variables: Variables;
  mode: Mode;
  settings: RunSettings;
  /** The experiment's variables that are set. */
  experiment: Variables;
  openModel: OpenModel;
  save: RunStore["save"];
}

interface LiveRun {
  openModel: OpenModel;
  store: RunStore;
}

/** One for all the files of a run. */
const liveRuns = new Map<string, LiveRun>();

function withLocalWindow(config: ModelConfig, window: number | undefined): ModelConfig {
  if (!window) return config;
  const local = config.providers?.local;
  return {
    ...config,
    providers: { ...config.providers, local: { ...local, defaults: { ...local?.defaults, window } } },
  };
}

export function createWorker(
  provided: Provided,
  environment: NodeJS.ProcessEnv = process.env,
  importFile = (path: string): Promise<unknown> => import(pathToFileURL(path).href),
): Worker {
  checkEnvFile(provided.root);
  const variables = readVariables(provided.root, environment);
  const settings = runSettingsOf(variables);
  const generator = experimentOf(variables).GENERATOR ?? provided.generator;
  const mode = modeOf(variables, provided.root);
  const config = withLocalWindow(provided.config, settings.LOCAL_WINDOW);
  function connect(): LiveRun {
    const shards = provided.shard?.count ?? 1;
    const limits = {
      usd: settings.BUDGET_USD / shards,
      tokens: settings.BUDGET_TOKENS && Math.floor(settings.BUDGET_TOKENS / shards),
    };
    const store = runStore(mode, provided, limits);
    const openModel = liveModels({
      credentials: variables,
      config,
      limits,
      budget: store.budget,
      importModule: (path) => importFile(resolve(provided.root, path)),
      clock: SYSTEM_CLOCK,
      concurrency: settings.CONCURRENCY,
      timeoutMs: settings.CALL_TIMEOUT,
    });
    return { openModel, store };
  }
  function live(): LiveRun {
    const run = liveRuns.get(provided.runId) ?? connect();
    liveRuns.set(provided.runId, run);
    return run;
  }
  return {
    ...provided,
    generator,
    config,
    variables,
    mode,
    settings,
    experiment: experimentVariables(variables),
    openModel: (id, reasoning) => live().openModel(id, reasoning),
    save: (write) => live().store.save(write),
  };
}

import type { ModelConfig } from "../models/resolve.js";
import { liveModels, type OpenModel } from "../trials/live-model.js";
import { SYSTEM_CLOCK } from "../trials/trials.js";
import type { Provided } from "./channel.js";
import { runBudget } from "./run-folder.js";
import { experimentOf, experimentVariables } from "./settings/experiment.js";
import { type Mode, modeOf } from "./settings/mode.js";
import { type RunSettings, runSettingsOf } from "./settings/run.js";
import { readVariables, type Variables } from "./settings/variables.js";

/** All that the tests of one worker share. */
export interface Worker extends Provided {
  variables: Variables;
  mode: Mode;
  settings: RunSettings;
  /** The experiment's variables that are set. */
  experiment: Variables;
  openModel: OpenModel;
}

let openModel: OpenModel | undefined;

function withLocalWindow(config: ModelConfig, window: number | undefined): ModelConfig {
  if (!window) return config;
  const local = config.providers?.local;
  return {
    ...config,
    providers: { ...config.providers, local: { ...local, defaults: { ...local?.defaults, window } } },
  };
}

export function createWorker(provided: Provided): Worker {
  const variables = readVariables(provided.root);
  const settings = runSettingsOf(variables);
  experimentOf(variables);
  const mode = modeOf(variables, provided.root);
  const config = withLocalWindow(provided.config, settings.LOCAL_WINDOW);
  const connect = (): OpenModel => {
    const shards = provided.shard?.count ?? 1;
    const limits = {
      usd: settings.BUDGET_USD / shards,
      tokens: settings.BUDGET_TOKENS && Math.floor(settings.BUDGET_TOKENS / shards),
    };
    return liveModels({
      credentials: variables,
      config,
      limits,
      budget: runBudget(mode, provided, limits),
      fetch: (url, init) => fetch(url, init),
      clock: SYSTEM_CLOCK,
      concurrency: settings.CONCURRENCY,
      timeoutMs: settings.CALL_TIMEOUT,
    });
  };
  return {
    ...provided,
    config,
    variables,
    mode,
    settings,
    experiment: experimentVariables(variables),
    openModel(id, reasoning) {
      openModel ??= connect();
      return openModel(id, reasoning);
    },
  };
}

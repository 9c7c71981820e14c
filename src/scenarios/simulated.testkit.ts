import { type Host, quietHost } from "../experiment/host.js";
import type { ScenarioGenerator } from "../generators/generator.js";
import { UNNAMED_GENERATOR } from "../generators/generators.js";
import type { Model } from "../models/model.js";
import type { ProfileOverrides } from "../models/profile.js";
import { resolveProfile } from "../models/resolve.js";
import { simulatedModel } from "../simulator/model.js";
import { testModel } from "../trials/routing.js";
import { simulatedSource } from "../trials/simulated-source.js";
import { unrecordedTrials } from "../trials/trials.js";

/** Options to spread into a scenario's: a simulated model with a virtual clock and an empty cache for each trial. */
export function simulated(id: string, overrides: ProfileOverrides = {}): { model: Model; host: Host } {
  const { provider, name } = resolveProfile(id);
  const config = { models: { [`${provider}/${name}`]: overrides } };
  const defaults = { scale: "medium", seed: 1, reasoning: "low" } as const;
  const trials = simulatedSource({ id, config, generator: UNNAMED_GENERATOR, defaults });
  return { model: testModel(simulatedModel(id, { config }).model), host: quietHost(id, trials) };
}

/** `scenario` on another generator than the second. */
export function onGenerator<Options extends { model: Model; host?: Host }, Result>(
  generator: ScenarioGenerator,
  scenario: (options: Options) => Result,
): (options: Options) => Result {
  return (options) => {
    const { model, host = quietHost(model.id, unrecordedTrials(model, generator)) } = options;
    return scenario({ ...options, host: { ...host, trials: { ...host.trials, generator } } });
  };
}

import { InputError } from "../errors.js";
import type { ScenarioGenerator } from "../generators/generator.js";
import type { ModelConfig } from "../models/config.js";
import type { Model } from "../models/model.js";
import { isSimulated } from "../models/resolve.js";
import { scaleInput } from "../models/scale-input.js";
import { simulatedModel } from "../simulator/model.js";
import { uniqueLabels } from "./labels.js";
import { nonceOf, type TrialDefaults, type Trials } from "./trials.js";

/**
 * Answers from the simulator, with an empty cache for each trial. Given a real model's id, it stands in for that
 * model to estimate a live run.
 */
export function simulatedSource(setup: {
  id: string;
  config: ModelConfig;
  generator: ScenarioGenerator;
  defaults: TrialDefaults;
  /** Makes the model think this long on every call. */
  thinkingTokens?: number;
}): Trials {
  const { id, config, generator, defaults, thinkingTokens: tokens } = setup;
  const estimating = !isSimulated(id);
  // An estimate prices the run in which nothing goes wrong, and an older generator leaves no room for long thinking.
  const thinks = tokens !== undefined || (estimating && generator.addsThinkingRoom);
  const thinking = thinks ? { tokens, refusesQuotes: !estimating } : undefined;
  return {
    generator,
    defaults,
    concurrency: 1,
    estimating,
    async run(name, body, { window, summaryModel = id } = {}) {
      if (isSimulated(summaryModel) && estimating)
        throw new InputError(
          `SUMMARY_MODEL=${summaryModel} would blur simulated summaries into ${id}'s scores. Name a real model.`,
        );
      const billed = (model: Model): Model => (estimating ? scaleInput(model, model.profile.tokenFactor) : model);
      const { model, clock } = simulatedModel(id, { config, window, thinking });
      const unique = uniqueLabels();
      return body({
        model: billed(model),
        summaryModel: billed(
          summaryModel === id ? model : simulatedModel(summaryModel, { config, window, thinking }).model,
        ),
        clock,
        nonce: async () => nonceOf(unique(name)),
        remember: async (_label, produce) => produce(),
        evictCache: async () => false,
      });
    },
    fault: () => undefined,
  };
}

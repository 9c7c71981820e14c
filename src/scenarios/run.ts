import pMap from "p-map";
import { type Lab, labOf, type Scale, type Trial, type TrialOptions } from "../models/lab.js";
import { type Call, meterModel, type RequestOptions } from "../models/model.js";
import { ModelError } from "../models/model-error.js";
import { type ReasoningLevel, supportedLevel } from "../models/profile.js";
import { scaleInput } from "../models/scale-input.js";
import { addSpend, type Spend, spendOf } from "../models/spend.js";
import type { Judgement } from "../verdict.js";
import { checkOptions, type ScenarioOptions } from "./options.js";
import type { BaseResult } from "./result.js";

export const SMALL_MODEL_NOTE =
  "At the small scale, a small model's scores show the harness at work. They do not rank strategies.";
export const CANNOT_SCORE: Judgement = {
  verdict: "inconclusive",
  reason:
    "The simulator knows nothing of what a model remembers, so it gives costs and no score. Record a model with LIVE=1 RECORD=1.",
};

/** What the six scenarios share: settings, metered trials, and ending in `error` with what was measured until then. */
export class Run<Name extends string = string> {
  readonly lab: Lab;
  readonly scale: Scale;
  readonly seed: number;
  readonly reasoning: ReasoningLevel;
  readonly simulated: boolean;
  readonly #scenario: Name;
  readonly #options: ScenarioOptions;
  readonly #summaryModel: string | undefined;
  readonly #notes = new Set<string>();
  readonly #spends: Spend[] = [];
  #fault: ModelError | undefined;

  constructor(scenario: Name, options: ScenarioOptions) {
    checkOptions(scenario, options);
    this.#scenario = scenario;
    this.#options = options;
    this.lab = labOf(options.model);
    this.scale = options.scale ?? this.lab.defaults.scale;
    this.seed = options.seed ?? this.lab.defaults.seed;
    this.reasoning = supportedLevel(options.model.profile, options.reasoning ?? this.lab.defaults.reasoning);
    this.simulated = options.model.evidence === "simulated";
    this.#summaryModel = options.summaryModel ?? this.lab.defaults.summaryModel;
  }

  note(...notes: readonly string[]): void {
    for (const note of notes) this.#notes.add(note);
  }

  /** The options of a conversation's requests. */
  requestOptions(nonce: string): RequestOptions {
    return { reasoning: this.reasoning, cacheKey: `foldcheck-${nonce}` };
  }

  /** Gives nothing when a model call fails, and once one has, starts no more trials. */
  async trial<T>(
    name: string,
    body: (trial: Trial) => Promise<T>,
    options: TrialOptions & { tokenScale?: number } = {},
  ): Promise<T | undefined> {
    if (this.#fault) return undefined;
    let spent = (): Spend[] => [];
    const metered = (trial: Trial): Promise<T> => {
      const meters = [trial.model, trial.summaryModel].map((model) => {
        const calls: Call[] = [];
        return { calls, model: meterModel(scaleInput(model, this.simulated ? (options.tokenScale ?? 1) : 1), calls) };
      });
      const [reader = trial.model, summariser = trial.summaryModel] = meters.map(({ model }) => model);
      spent = () => meters.map(({ calls, model }) => spendOf(calls, model));
      return body({ ...trial, model: reader, summaryModel: summariser });
    };
    this.lab.progress(name);
    try {
      return await this.lab.trial(name, metered, { window: options.window, summaryModel: this.#summaryModel });
    } catch (error) {
      if (!(error instanceof ModelError)) throw error;
      this.#fault ??= new ModelError(
        error.kind,
        error.kind === "fixture-miss" ? error.message : `In ${name}: ${error.message}`,
      );
      return undefined;
    } finally {
      this.#spends.push(...spent());
    }
  }

  /** Maps as many items at once as the lab finds worthwhile, and leaves out those that gave nothing. */
  async each<Item, T>(items: readonly Item[], task: (item: Item) => Promise<T | undefined>): Promise<T[]> {
    const results = await pMap(items, task, { concurrency: this.lab.concurrency });
    return results.filter((result) => result !== undefined);
  }

  finish<Details extends { compactor: string }>(
    details: Details,
    judgement: Judgement,
  ): BaseResult & Details & { scenario: Name } {
    const { model } = this.#options;
    const result = {
      scenario: this.#scenario,
      model: model.id,
      ...(this.#summaryModel && { summaryModel: this.#summaryModel }),
      evidence: model.evidence,
      ...(this.#fault ? { verdict: "error" as const, reason: this.#fault.message } : judgement),
      scale: this.scale,
      seed: this.seed,
      spend: addSpend(this.#spends),
      notes: [...this.#notes].sort(),
      ...details,
    };
    this.lab.finished(result);
    return result;
  }
}

/** 1 to `count`. */
export function upTo(count: number): number[] {
  return Array.from({ length: count }, (_, index) => index + 1);
}

export function percent(share: number): string {
  return `${Math.round(share * 1000) / 10}%`;
}

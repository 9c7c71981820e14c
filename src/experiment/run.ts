import pMap from "p-map";
import { createWorkspace, removeWorkspace } from "../agent/workspace.js";
import { compactorName } from "../compaction/compactor.js";
import { withAttachmentsOf } from "../generators/attachments.js";
import type { Scale, ScaleSizes, ScenarioGenerator } from "../generators/generator.js";
import { type Call, type Model, meterModel, type RequestOptions } from "../models/model.js";
import { ModelError } from "../models/model-error.js";
import { type ReasoningLevel, supportedLevel } from "../models/profile.js";
import { scaleInput } from "../models/scale-input.js";
import { addSpend, type Spend, spendOf } from "../models/spend.js";
import { withThinkingRoom } from "../models/thinking.js";
import type { BaseResult } from "../presentation/result.js";
import type { ThreadRun } from "../thread/run.js";
import { routedTo, through } from "../trials/routing.js";
import type { Trial, TrialOptions } from "../trials/trials.js";
import type { Judgement } from "../verdict.js";
import type { Host } from "./host.js";
import type { ScenarioOptions } from "./options.js";

export const SMALL_MODEL_NOTE =
  "This run uses short conversations. Its scores show that the tests work, and should not be used to rank strategies.";
export const CANNOT_SCORE: Judgement = {
  verdict: "inconclusive",
  reason:
    "The simulator knows nothing of what a model remembers, so it gives costs and no score. Record a model with LIVE=1 RECORD=1.",
};

/** What a scenario's `run` is given. */
export interface ScenarioRun extends ThreadRun {
  readonly scale: Scale;
  readonly seed: number;
  /** The simulator answers. It knows costs and windows, and nothing of what a model remembers. */
  readonly simulated: boolean;
  /**
   * One conversation: metered, recorded under `name`, and skipped by a resumed run once it is whole. It gives nothing
   * when a model call fails, and the result is then an `error` with what was measured so far.
   */
  trial<T>(name: string, body: (trial: Trial) => Promise<T>, options?: ScaledTrialOptions): Promise<T | undefined>;
  /** Maps as many items at once as the provider allows, and leaves out those that gave nothing. */
  each<Item, T>(items: readonly Item[], task: (item: Item) => Promise<T | undefined>): Promise<T[]>;
  /** @internal A note that the settings can never give a verdict. */
  warn(text: string): void;
  /** @internal */
  readonly host: Host;
  /** @internal */
  readonly options: ScenarioOptions;
  /** @internal */
  readonly reasoning: ReasoningLevel;
}

interface ScaledTrialOptions extends Pick<TrialOptions, "window"> {
  /** The provider's tokens for each o200k token, for the simulator to bill by. */
  tokenScale?: number;
}

export class Run implements ScenarioRun {
  readonly host: Host;
  readonly options: ScenarioOptions;
  readonly generator: ScenarioGenerator;
  readonly sizes: ScaleSizes;
  readonly scale: Scale;
  readonly seed: number;
  readonly reasoning: ReasoningLevel;
  readonly simulated: boolean;
  readonly beforeWorkspaces: boolean | undefined;
  readonly compactors = new Set<string>();
  readonly #summaryModel: string | undefined;
  readonly #notes = new Set<string>();
  readonly #warnings: string[] = [];
  readonly #spends: Spend[] = [];
  #fault: ModelError | undefined;

  constructor(host: Host, options: ScenarioOptions) {
    const { generator, defaults } = host.trials;
    this.host = host;
    this.options = options;
    this.generator = generator;
    this.scale = options.scale ?? defaults.scale;
    this.sizes = generator.sizes[this.scale];
    this.seed = options.seed ?? defaults.seed;
    this.reasoning = supportedLevel(options.model.profile, options.reasoning ?? defaults.reasoning);
    this.simulated = options.model.evidence === "simulated";
    this.beforeWorkspaces = host.trials.beforeWorkspaces;
    this.#summaryModel = options.summaryModel ?? defaults.summaryModel;
  }

  note(...notes: readonly string[]): void {
    for (const note of notes) this.#notes.add(note);
  }

  warn(text: string): void {
    this.note(text);
    this.#warnings.push(text);
    this.host.progress(text);
  }

  requestOptions(nonce: string): RequestOptions {
    return { reasoning: this.reasoning, cacheKey: `foldcheck-${nonce}` };
  }

  async trial<T>(
    name: string,
    body: (trial: Trial) => Promise<T>,
    options: ScaledTrialOptions = {},
  ): Promise<T | undefined> {
    if (this.#fault) return undefined;
    let spent = (): Spend[] => [];
    const workspaces: string[] = [];
    const workspace = (): string => workspaces[workspaces.push(createWorkspace()) - 1] as string;
    const metered = (trial: Trial): Promise<T> => {
      const { routesCalls, addsThinkingRoom } = this.generator;
      const roomy = (model: Model): Model => (addsThinkingRoom ? withThinkingRoom(model) : model);
      const given = routesCalls ? through(this.options.model, roomy(trial.model)) : trial.model;
      const meters = [given, this.#summaryModel ? roomy(trial.summaryModel) : given].map((model) => {
        const calls: Call[] = [];
        const scaled = scaleInput(model, this.simulated ? (options.tokenScale ?? 1) : 1);
        return { calls, model: withAttachmentsOf(this.generator, meterModel(scaled, calls)) };
      });
      const [reader = trial.model, summariser = trial.summaryModel] = meters.map(({ model }) => model);
      spent = () => meters.map(({ calls, model }) => spendOf(calls, model));
      const start = (): Promise<T> => body({ ...trial, model: reader, summaryModel: summariser, workspace });
      return routesCalls ? routedTo(reader, start) : start();
    };
    this.host.progress(name);
    try {
      return await this.host.trials.run(name, metered, {
        window: options.window,
        summaryModel: this.#summaryModel,
        masks: this.options.masks,
      });
    } catch (error) {
      if (!(error instanceof ModelError)) throw error;
      this.#fault ??= new ModelError(
        error.kind,
        error.kind === "fixture-miss" ? error.message : `In ${name}: ${error.message}`,
      );
      return undefined;
    } finally {
      this.#spends.push(...spent());
      workspaces.forEach(removeWorkspace);
    }
  }

  async each<Item, T>(items: readonly Item[], task: (item: Item) => Promise<T | undefined>): Promise<T[]> {
    const results = await pMap(items, task, { concurrency: this.host.trials.concurrency });
    return results.filter((result) => result !== undefined);
  }

  finish<Details extends object, Name extends string>(
    scenario: Name,
    { verdict, reason, ...details }: Details & Judgement,
  ): BaseResult & Details & { scenario: Name } {
    const { model, compactor } = this.options;
    const { version } = this.generator;
    return {
      scenario,
      model: model.id,
      ...(this.#summaryModel && { summaryModel: this.#summaryModel }),
      evidence: model.evidence,
      ...(this.#fault ? { verdict: "error" as const, reason: this.#fault.message } : { verdict, reason }),
      scale: this.scale,
      seed: this.seed,
      readerReasoning: this.reasoning,
      ...(version > 1 && { generator: version }),
      spend: addSpend(this.#spends),
      notes: [...this.#notes].sort(),
      ...(this.#warnings.length > 0 && { warnings: this.#warnings }),
      compactor: [...this.compactors].sort().join(", ") || (compactor ? compactorName(compactor) : "none"),
      ...(details as Details),
    };
  }
}

/** 1 to `count`. */
export function upTo(count: number): number[] {
  return Array.from({ length: count }, (_, index) => index + 1);
}

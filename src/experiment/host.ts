import { AsyncLocalStorage } from "node:async_hooks";
import type { z } from "zod";
import { UNNAMED_GENERATOR } from "../generators/generators.js";
import type { Model } from "../models/model.js";
import type { BaseResult } from "../presentation/result.js";
import type { ScenarioView } from "../presentation/view.js";
import { type Trials, unrecordedTrials } from "../trials/trials.js";
import type { Settings } from "./settings.js";

/** The part of a scenario's definition that the test needs to report a result. */
export interface ReportedScenario<Result = BaseResult> extends ScenarioView<Result> {
  /** As reports and `compare` know it. */
  name: string;
  /** Checks the whole result. */
  result?: z.ZodType;
  /** @internal The result is a first phase, which no fixture should hold. */
  isUnfinished?(result: Result): boolean;
}

/** The test that a scenario runs in. */
export interface Host {
  /** The id of the model that answers in `trials`. */
  model: string;
  trials: Trials;
  /** The variables that are set: on a replay, the recorded ones. */
  settings: Settings;
  progress(text: string): void;
  /** Gets each result, so that it is reported whatever the test goes on to do. */
  finished(result: BaseResult, definition: ReportedScenario): void;
}

export const hosts = new AsyncLocalStorage<Host>();

/** A host that reports to nobody. */
export function quietHost(model: string, trials: Trials): Host {
  return { model, trials, settings: {}, progress() {}, finished() {} };
}

export function hostFor(model: Model): Host {
  const host = hosts.getStore();
  if (!host) return quietHost(model.id, unrecordedTrials(model, UNNAMED_GENERATOR));
  const { generator } = host.trials;
  // Generator 1 did not record the calls of a model that the test built by itself, so its fixtures cannot answer them.
  return generator.routesCalls || model.id === host.model
    ? host
    : { ...host, trials: unrecordedTrials(model, generator) };
}

import type { ScaleSizes, ScenarioGenerator } from "../generators/generator.js";
import type { Model, RequestOptions } from "../models/model.js";
import type { Mask } from "../trials/masks.js";
import type { CacheMarkers } from "./markers.js";

/** The options of a scenario that all of its threads follow. */
export interface ThreadOptions {
  /** The model of the test, or a wrapper around it. */
  model: Model;
  /** Where your agent puts its cache markers, for the bill of its turns. Default `last`: one, on the last message. */
  cacheMarkers?: CacheMarkers;
  /** How many times the reader may call tools to fetch what the compactor has stored, for each question. Default 3. */
  recoverySteps?: number;
  /** How long the compactor may run without a model call. Default two minutes. */
  compactorTimeoutMs?: number;
  /** Text that differs from run to run, which a replay is to overlook. Scratch paths, ports and today's date need none. */
  masks?: readonly Mask[];
}

/** What a thread takes from the run of a scenario. */
export interface ThreadRun {
  /** Adds caveats that belong beside the figures. */
  note(...notes: readonly string[]): void;
  /** @internal */
  readonly options: ThreadOptions;
  /** @internal */
  readonly generator: ScenarioGenerator;
  /** @internal The generator's defaults at this scale. */
  readonly sizes: ScaleSizes;
  /** @internal */
  readonly beforeWorkspaces?: boolean;
  /** @internal The names of the compactors that have been run. */
  readonly compactors: Set<string>;
  /** @internal The options of a conversation's requests. */
  requestOptions(nonce: string): RequestOptions;
}

import type { Lab } from "../models/lab.js";
import type { ModelError } from "../models/model-error.js";

/** What answers one test's calls: a live model, a fixture or the simulator. */
export interface Source extends Pick<Lab, "defaults" | "concurrency" | "estimating" | "trial"> {
  /** The first fault or fixture miss of any trial, swallowed or not. */
  fault(): ModelError | undefined;
}

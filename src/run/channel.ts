import type { ModelConfig } from "../models/resolve.js";
import type { Entry } from "../results/schema.js";

// What passes between the main process and the workers, as JSON. Keys never do.

export const PROVIDED = "foldcheck";

/** From the plugin to the tests. */
export interface Provided {
  root: string;
  /** Tells this run from the last one. */
  runId: string;
  config: ModelConfig;
  /** The one model of this project of a matrix. */
  model?: string;
  /** Relative to the root, if Vitest would not find it by itself. */
  configFile?: string;
  shard?: { index: number; count: number };
  updateSnapshots: boolean;
  /** Why the live run may not start. */
  refusal?: string;
}

/** From a test to the reporter, in the task's metadata, so that shards merge. */
export interface TestMeta {
  entries: Entry[];
  notes: string[];
  /** The fixture that belongs to the test, relative to the root. */
  fixture?: string;
}

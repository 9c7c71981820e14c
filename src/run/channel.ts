import type { ModelConfig } from "../models/config.js";
import type { Balance } from "../models/ledger.js";
import type { Entry } from "../results/schema.js";

// What passes between the main process and the workers, as JSON. Keys never do.

export const PROVIDED = "foldcheck";

/** From the plugin to the tests. */
export interface Provided {
  root: string;
  /** Tells this run from the last one. */
  runId: string;
  config: ModelConfig;
  /** Models that `all` leaves out offline. */
  retired?: string[];
  /** The simulated providers that `all` takes offline. */
  simulators?: string[];
  /** The plugin's option. The variable overrides it. */
  generator?: number;
  /** The one model of this project of a matrix. */
  model?: string;
  /** Relative to the root, if Vitest would not find it by itself. */
  configFile?: string;
  shard?: { index: number; count: number };
  updateSnapshots: boolean;
  /** Why the live run may not start. */
  refusal?: string;
}

/** A shard's ledger as it stood at some point of a run. */
export interface LedgerState extends Omit<Balance, "counted"> {
  shard: number;
}

/** From a test to the reporter, in the task's metadata, so that shards merge. */
export interface TestMeta {
  entries: Entry[];
  notes: string[];
  /** On a live run, as the test left it. */
  ledger?: LedgerState;
  /** The fixture that belongs to the test, relative to the root. */
  fixture?: string;
}

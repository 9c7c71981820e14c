import type { Experiment, Lab } from "./lab.js";
import type { Run } from "./run.js";

/** One kind of fault, and how to bring it out. */
export interface Check {
  /** What a pass shows. */
  passed: string;
  /** What to change after a failure. */
  advice: string;
  /** Skipped for a compactor that calls no model. */
  needsModel?: boolean;
  /** A fold of these that throws, with no fault found in it, is an error. */
  experiments(lab: Lab): Experiment[];
  /** Other checks' experiments, in which this fault may show too. */
  borrowed?(lab: Lab): Experiment[];
  /** What is wrong with a fold, given the experiment's other folds. */
  fault(run: Run, context: { earlier: Run[]; later: Run[]; lab: Lab }): string | undefined;
  /** Why the first experiment proves nothing, if its first fold happened and showed no fault. */
  unproven?(runs: Run[]): string | undefined;
}

export function tokens(count: number): string {
  return `${Math.round(count).toLocaleString("en-US")} tokens`;
}

import type { FoldSeries, Rig } from "./rig.js";
import type { CheckedFold } from "./run.js";

/** One kind of fault, and how to bring it out. */
export interface Check {
  /** What a pass shows. */
  passed: string;
  /** What to change after a failure. */
  advice: string;
  /** Skipped for a compactor that calls no model. */
  needsModel?: boolean;
  /** A fold of these that throws, with no fault found in it, is an error. */
  experiments(rig: Rig): FoldSeries[];
  /** Other checks' experiments, in which this fault may show too. */
  borrowed?(rig: Rig): FoldSeries[];
  /** What is wrong with a fold, given the experiment's other folds. */
  fault(run: CheckedFold, context: { earlier: CheckedFold[]; later: CheckedFold[]; rig: Rig }): string | undefined;
  /** Why the first experiment proves nothing, if its first fold happened and showed no fault. */
  unproven?(runs: CheckedFold[]): string | undefined;
}

export function tokens(count: number): string {
  return `${Math.round(count).toLocaleString("en-US")} tokens`;
}

import type { FoldSeries, Rig } from "./rig.js";
import type { CheckedFold } from "./run.js";

/** What was seen, and what to change if the check's own advice does not fit. */
export type Fault = string | { seen: string; advice: string };

/** One kind of fault, and how to bring it out. */
export interface Check {
  /** What a pass shows. */
  passed: string;
  /** What to change after a failure. */
  advice: string;
  /** Skipped for a compactor that calls no model. */
  needsModel?: boolean;
  /** Its folds must be a second apart. */
  needsTime?: boolean;
  /** A fold of these that throws, with no fault found in it, is an error. */
  experiments(rig: Rig): FoldSeries[];
  /** Further folds, in which this fault may show too. */
  borrowed?(rig: Rig): FoldSeries[];
  /** What is wrong with a fold, given the experiment's other folds. */
  fault(run: CheckedFold, context: { earlier: CheckedFold[]; later: CheckedFold[]; rig: Rig }): Fault | undefined;
  /** Why the first experiment proves nothing, if its first fold happened and showed no fault. */
  unproven?(runs: CheckedFold[]): string | undefined;
  /** What the user should read after a pass. */
  remarks?(runs: CheckedFold[], rig: Rig): { note?: string; warning?: string };
}

export function tokens(count: number): string {
  return `${Math.round(count).toLocaleString("en-US")} tokens`;
}

const QUOTED = 140;

export function quoted(text: string): string {
  return JSON.stringify(text.length > QUOTED ? `${text.slice(0, QUOTED).toWellFormed()}...` : text);
}

import { tookEffect } from "../compaction/fold.js";
import { countTokens } from "../conversation/tokens.js";
import { summariesAfter } from "./losses.js";
import type { CheckedFold } from "./record.js";

export const FOLDS_IN_A_ROW = 5;
const LEAST_STEP = 20;

/** The size of the compactor's own text after each fold that took effect. */
export function summarySizes(folds: readonly CheckedFold[]): number[] {
  return summariesAfter(folds.filter(tookEffect)).map((messages) => countTokens(messages));
}

/** Whether the summary gained a good part of a reply at fold after fold, and was never condensed. */
export function keepsGrowing(folds: readonly CheckedFold[]): boolean {
  const replies = folds.flatMap(({ calls }) => calls.flatMap(({ reply }) => reply?.usage.output ?? []));
  const step = Math.max(LEAST_STEP, replies.length > 0 ? Math.min(...replies) / 2 : 0);
  const sizes = summarySizes(folds);
  const changes = sizes.slice(1).map((size, index) => size - (sizes[index] ?? 0));
  const rises = changes.filter((change) => change >= step).length;
  return (
    rises >= Math.max(2, Math.min(FOLDS_IN_A_ROW - 1, changes.length)) && changes.every((change) => change > -step)
  );
}

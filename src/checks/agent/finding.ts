import { type AgentFold, asFold } from "../../subjects/agent/folds.js";
import type { CheckResult } from "../report.js";
import type { CheckedFold } from "../run.js";
import type { AgentSettings, Observation } from "./observe.js";

export type AgentFinding = Omit<CheckResult, "id">;

/** Judges what an agent did. It is asked only once there has been a fold, unless it has found a fault without one. */
export type AgentCheck = (seen: Observation, settings: AgentSettings) => AgentFinding | Promise<AgentFinding>;

export const pass = (detail: string): AgentFinding => ({ verdict: "pass", detail });
export const skipped = (detail: string): AgentFinding => ({ verdict: "skipped", detail });
export const unproven = (detail: string): AgentFinding => ({ verdict: "inconclusive", detail });
export const fail = (seen: string, cure: string): AgentFinding => ({
  verdict: "fail",
  detail: `${seen}\nTo mend it: ${cure}`,
});

/** The first fold of which `fault` has something to say, with its place. */
export function firstFault(
  folds: readonly AgentFold[],
  fault: (fold: AgentFold, earlier: AgentFold[]) => string | false | undefined,
): string | undefined {
  for (const [index, fold] of folds.entries()) {
    const text = fault(fold, folds.slice(0, index));
    if (text) return `Fold ${index + 1}, in turn ${fold.turn}: ${text}`;
  }
  return undefined;
}

export function asChecked(fold: AgentFold): CheckedFold {
  return { ...asFold(fold), before: fold.before, behaviour: {}, timedOut: false, endedAt: 0, durationMs: 0 };
}

import { type AgentFold, asFold } from "../../subjects/agent/folds.js";
import type { Check } from "../check.js";
import type { CheckResult } from "../report.js";
import type { Rig } from "../rig.js";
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

export const NO_SUMMARIES: AgentFinding = skipped("The agent calls no model to fold.");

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

/** The first fault that a compactor's check finds in an agent's folds. It must need no more of a rig than the sizes. */
export function faultBy(
  check: Check,
  folds: readonly AgentFold[],
  { window }: AgentSettings,
): AgentFinding | undefined {
  const rig = { window, target: window / 2 } as Rig;
  let { advice } = check;
  const seen = firstFault(folds, (fold, earlier) => {
    const fault = check.fault(asChecked(fold), { earlier: earlier.map(asChecked), later: [], rig });
    if (typeof fault !== "object") return fault;
    advice = fault.advice;
    return fault.seen;
  });
  return seen === undefined ? undefined : fail(seen, advice);
}

export function asForCompactors(check: Check): AgentCheck {
  return ({ folds }, settings) => faultBy(check, folds, settings) ?? pass(check.passed);
}

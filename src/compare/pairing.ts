import type { Presented } from "../presentation/view.js";
import { atLastFold, isFair, isScored, type ProbeOutcome } from "../probes/outcome.js";
import type { Fact } from "../results/schema.js";

/** Why two results did not see the same conversations through the same reader, if they did not. */
export function whyUnpaired(before: Presented, after: Presented): string | undefined {
  const differences = (["model", "scale", "seed"] as const)
    .filter((setting) => before[setting] !== after[setting])
    .map((setting) => `${setting} (${before[setting]} against ${after[setting]})`);
  if (before.generator !== after.generator)
    differences.push(`generator (${before.generator ?? 1} against ${after.generator ?? 1})`);
  if ((before.evidence === "simulated") !== (after.evidence === "simulated"))
    differences.push(`evidence (${before.evidence} against ${after.evidence})`);
  const cure = before.generator === after.generator ? "" : " Run or record both with the same `generator` setting.";
  if (differences.length > 0) return `The runs cannot be paired: they differ in ${differences.join(" and ")}.${cure}`;
  if (before.presentation.survival?.conversation !== after.presentation.survival?.conversation)
    return "The runs cannot be paired: their conversations differ. Use the same generations, probes and transcript.";
  return undefined;
}

export interface ProbePair {
  candidate: ProbeOutcome;
  baseline: ProbeOutcome;
}

/**
 * The probes that both sides are scored on, at each trial's last fold. A fact in one side's tail counts, or that
 * side would be scored on other facts than its rival. A fact in both tails does not: it would dilute the difference.
 */
export function pairProbes(candidate: readonly ProbeOutcome[], baseline: readonly ProbeOutcome[]): ProbePair[] {
  const keyOf = ({ trial, probe }: ProbeOutcome): string => `${trial} ${probe}`;
  const baselines = new Map(atLastFold(baseline).map((outcome) => [keyOf(outcome), outcome]));
  return atLastFold(candidate).flatMap((outcome) => {
    const other = baselines.get(keyOf(outcome));
    if (!other) return [];
    const both = [outcome, other];
    const counts = both.every(isFair) && both.some(({ place }) => place === "folded") && both.some(isScored);
    return counts ? [{ candidate: outcome, baseline: other }] : [];
  });
}

export function isKept({ status }: ProbeOutcome): boolean {
  return status === "retained";
}

export function isAnswered({ candidate, baseline }: ProbePair): boolean {
  return isScored(candidate) && isScored(baseline);
}

export function changedFacts(pairs: readonly ProbePair[]): { lost: Fact[]; gained: Fact[] } {
  const changed = pairs.filter((pair) => isAnswered(pair) && isKept(pair.candidate) !== isKept(pair.baseline));
  const keptBy = (side: keyof ProbePair): Fact[] =>
    changed
      .filter((pair) => isKept(pair[side]))
      .map(({ candidate: { trial, probe, class: name, question } }) => ({ trial, probe, class: name, question }));
  return { lost: keptBy("baseline"), gained: keptBy("candidate") };
}

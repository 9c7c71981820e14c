import { groupBy } from "../group.js";
import type { Presented } from "../presentation/view.js";
import { atLastFold, inRetention, isFair, isRetained, isScored, type ProbeOutcome } from "../probes/outcome.js";
import type { Fact } from "../results/schema.js";

/** Why two results did not see the same conversations through the same reader, if they did not. */
export function whyUnpaired(before: Presented, after: Presented): string | undefined {
  const differences = (["model", "scale", "seed"] as const)
    .filter((setting) => before[setting] !== after[setting])
    .map((setting) => `${setting} (${before[setting]} against ${after[setting]})`);
  if (before.generator !== after.generator)
    differences.push(`generator (${before.generator ?? 1} against ${after.generator ?? 1})`);
  // The reports of the first releases do not give the level.
  if (before.readerReasoning && after.readerReasoning && before.readerReasoning !== after.readerReasoning)
    differences.push(
      `the answering model's reasoning level (${before.readerReasoning} against ${after.readerReasoning})`,
    );
  if ((before.evidence === "simulated") !== (after.evidence === "simulated"))
    differences.push(`evidence (${before.evidence} against ${after.evidence})`);
  const cure = before.generator === after.generator ? "" : " Run or record both with the same `generator` setting.";
  if (differences.length > 0) return `The runs cannot be paired: they differ in ${differences.join(" and ")}.${cure}`;
  if (before.presentation.survival?.conversation !== after.presentation.survival?.conversation)
    return "The runs cannot be paired: their conversations differ. Run both with the same GENS, CLASSES, PROBES and TRANSCRIPT.";
  return undefined;
}

export interface ProbePair {
  candidate: ProbeOutcome;
  baseline: ProbeOutcome;
}

/** Each probe's two outcomes, at its trial's last fold. */
function pairUp(candidate: readonly ProbeOutcome[], baseline: readonly ProbeOutcome[]): ProbePair[] {
  const keyOf = ({ trial, probe }: ProbeOutcome): string => `${trial} ${probe}`;
  // Probes that are named after two masked secrets have one name, and are paired in their order.
  const baselines = groupBy(atLastFold(baseline), keyOf);
  return atLastFold(candidate).flatMap((outcome) => {
    const other = baselines.get(keyOf(outcome))?.shift();
    return other ? [{ candidate: outcome, baseline: other }] : [];
  });
}

/**
 * The facts that both sides are scored on. A fact in one side's tail counts, or that side would be scored on other
 * facts than its rival. A fact in both tails does not: it would dilute the difference.
 */
export function pairProbes(candidate: readonly ProbeOutcome[], baseline: readonly ProbeOutcome[]): ProbePair[] {
  return pairUp(candidate, baseline).filter((pair) => {
    const both = [pair.candidate, pair.baseline];
    return both.every(isFair) && both.some(({ place }) => place === "folded") && both.some(isScored);
  });
}

/** The facts in both tails. Each run's own score counts them, and `pairProbes` does not. */
export function countUntouched(candidate: readonly ProbeOutcome[], baseline: readonly ProbeOutcome[]): number {
  return pairUp(candidate, baseline).filter((pair) =>
    [pair.candidate, pair.baseline].every((one) => inRetention(one) && isScored(one) && one.place === "tail"),
  ).length;
}

/** The questions about things that were never said, to which any answer but "unknown" is invented. */
export function pairInventions(candidate: readonly ProbeOutcome[], baseline: readonly ProbeOutcome[]): ProbePair[] {
  return pairUp(candidate, baseline).filter(
    (pair) => pair.candidate.place === "nowhere" && [pair.candidate, pair.baseline].some(isDecided),
  );
}

/** Whether the answer was right: a fact that was retained, or nothing invented. */
export function isKept(outcome: ProbeOutcome): boolean {
  return isRetained(outcome) || outcome.status === "not-invented";
}

export function isDecided(outcome: ProbeOutcome): boolean {
  return isScored(outcome) || outcome.status === "invented" || outcome.status === "not-invented";
}

export function isAnswered({ candidate, baseline }: ProbePair): boolean {
  return isDecided(candidate) && isDecided(baseline);
}

export function changedFacts(pairs: readonly ProbePair[]): { lost: Fact[]; gained: Fact[] } {
  const changed = pairs.filter((pair) => isAnswered(pair) && isKept(pair.candidate) !== isKept(pair.baseline));
  const keptBy = (side: keyof ProbePair): Fact[] =>
    changed
      .filter((pair) => isKept(pair[side]))
      .map(({ candidate: { trial, probe, class: name, question } }) => ({ trial, probe, class: name, question }));
  return { lost: keptBy("baseline"), gained: keptBy("candidate") };
}

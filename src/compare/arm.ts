import { isScored, type ProbeOutcome, shareOf } from "../probes/outcome.js";
import type { ArmComparison } from "../results/schema.js";
import type { ScoredArm } from "../scenarios/presentation.js";
import { ALPHA, differenceOf, fewestTrials, type PairedTrial, trialsToSettle } from "../stats/margin.js";
import { formatRate } from "../stats/rate.js";
import { formatUsd, plural } from "../text/format.js";
import type { Judgement } from "../verdict.js";
import { changedFacts, isAnswered, isKept, type ProbePair } from "./pairing.js";

type Side = keyof ProbePair;

export interface PairedArm {
  candidate: ScoredArm;
  baseline: ScoredArm;
  pairs: ProbePair[];
  /** Classes that were asked for by name and have no paired probe. */
  missing: string[];
  /** One more trial of both runs. */
  trialUsd: number | null;
}

export interface Tested {
  margin: number;
  /** How many arms are tested together. */
  family: number;
  pBetter: number;
  pNoWorse: number;
  pWorse: number;
}

/**
 * Each trial's difference, with every unanswered probe counted in favour of one side. Leaving them out would flatter
 * a compactor whose hard probes go unanswered, and counting them as lost would blame it for the reader's silence.
 */
export function trialsFavouring(pairs: readonly ProbePair[], favoured: Side): PairedTrial[] {
  const trials = new Map<number, PairedTrial>();
  for (const pair of pairs) {
    const kept = (side: Side): number => Number(isScored(pair[side]) ? isKept(pair[side]) : side === favoured);
    const { gain, total } = trials.get(pair.candidate.trial) ?? { gain: 0, total: 0 };
    trials.set(pair.candidate.trial, { gain: gain + kept("candidate") - kept("baseline"), total: total + 1 });
  }
  return [...trials.values()];
}

export function formatPoints(share: number): string {
  const points = Number((share * 100).toFixed(1));
  return `${points} ${Math.abs(points) === 1 ? "point" : "points"}`;
}

export function formatP(p: number): string {
  return p < 0.001 ? "p < 0.001" : `p = ${p.toFixed(3)}`;
}

type Decision = Judgement & Pick<ArmComparison, "settle">;

function undecided(reason: string, settle: Decision["settle"] = null): Decision {
  return { verdict: "inconclusive", reason, settle };
}

/** A side whose folds left the context as it was keeps its facts for free, so it cannot win. */
function unearned(arm: PairedArm, side: Side): Decision | undefined {
  const count = arm[side].trials.flatMap(({ folds }) => folds).filter(({ outcome }) => outcome !== "folded").length;
  if (count === 0) return undefined;
  return undecided(`${plural(count, "fold")} of the ${side} did not shrink the context, which flatters it.`);
}

function whatWouldSettle({ pairs, candidate, baseline, trialUsd }: PairedArm, { margin, family }: Tested): Decision {
  const worst = trialsFavouring(pairs, "baseline");
  const best = trialsFavouring(pairs, "candidate");
  if (differenceOf(worst) < -margin && differenceOf(best) > -margin)
    return undecided("The unanswered probes could tip it either way, so more trials would not settle it.");
  const tooFew = worst.length < fewestTrials(family) ? ` Fewer than ${fewestTrials(family)} trials never can.` : "";
  const opening = `${plural(worst.length, "paired trial")} cannot tell whether the loss is within ${formatPoints(margin)}.${tooFew}`;
  const scored = trialsToSettle(differenceOf(worst) < -margin ? best : worst, margin, family);
  if (scored === null) return undecided(`${opening} The difference is too close to the margin for more to settle it.`);
  // Some trials yield no paired probe, and the same share of new ones will not.
  const run = Math.max(worst.length, Math.min(candidate.trials.length, baseline.trials.length));
  const trials = Math.ceil((scored * run) / worst.length);
  const costUsd = trialUsd === null ? null : trialUsd * trials;
  const price = costUsd === null ? "an unknown cost" : `about ${formatUsd(costUsd)} for both runs`;
  return undecided(`${opening} About ${trials} trials would settle it, at ${price}.`, { trials, costUsd });
}

function decide(arm: PairedArm, tested: Tested): Decision {
  const { pBetter, pNoWorse, pWorse } = tested;
  const margin = formatPoints(tested.margin);
  const decided = (verdict: "pass" | "fail", reason: string): Decision => ({ verdict, reason, settle: null });
  if (arm.pairs.length === 0) return undecided("No probe was scored on both sides.");
  if (pWorse <= ALPHA)
    return unearned(arm, "baseline") ?? decided("fail", `Worse by more than ${margin} (${formatP(pWorse)}).`);
  if (arm.missing.length > 0) return undecided(`No probe of ${arm.missing.join(", ")} was scored on both sides.`);
  if (pNoWorse > ALPHA) return whatWouldSettle(arm, tested);
  const claim =
    pBetter <= ALPHA ? `Better (${formatP(pBetter)}).` : `No worse within ${margin} (${formatP(pNoWorse)}).`;
  return unearned(arm, "candidate") ?? decided("pass", claim);
}

function bySide<Value>(of: (side: Side) => Value): Record<Side, Value> {
  return { candidate: of("candidate"), baseline: of("baseline") };
}

export function judgeArm(arm: PairedArm, tested: Tested): ArmComparison {
  const { pairs } = arm;
  const answered = pairs.filter(isAnswered);
  const count = (is: (outcome: ProbeOutcome) => boolean): Record<Side, number> =>
    bySide((side) => pairs.filter((pair) => is(pair[side])).length);
  const kept = bySide((side) =>
    shareOf(
      answered.map((pair) => pair[side]),
      isKept,
    ),
  );
  const { verdict, reason, settle } = decide(arm, tested);
  const figures = `The candidate kept ${formatRate(kept.candidate)} and the baseline ${formatRate(kept.baseline)}.`;
  return {
    arm: arm.candidate.arm,
    verdict,
    reason: answered.length > 0 ? `${reason} ${figures}` : reason,
    trials: new Set(pairs.map(({ candidate }) => candidate.trial)).size,
    kept,
    difference: answered.length > 0 ? differenceOf(trialsFavouring(answered, "candidate")) : null,
    pBetter: tested.pBetter,
    pNoWorse: tested.pNoWorse,
    pWorse: tested.pWorse,
    unanswered: count((outcome) => !isScored(outcome)),
    inTail: count(({ place }) => place === "tail"),
    ...changedFacts(pairs),
    settle,
  };
}

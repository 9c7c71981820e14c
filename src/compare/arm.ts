import { armPhrase } from "../presentation/arm-words.js";
import { describeHarms } from "../presentation/task-words.js";
import { isScored, type ProbeOutcome, shareOf } from "../probes/outcome.js";
import type { ArmComparison } from "../results/schema.js";
import { ALPHA, differenceOf, exceedsMargin, fewestTrials, pWithinMargin, trialsToSettle } from "../stats/margin.js";
import { sum } from "../stats/sum.js";
import { capitalise, formatUsd, plural } from "../text/format.js";
import type { Judgement } from "../verdict.js";
import { changedFacts, countUntouched, isAnswered, isKept } from "./pairing.js";
import {
  type ComparedPart,
  type ComparedSide,
  flatteredTrials,
  type PairedArm,
  trialsFavouring,
  trialsOf,
} from "./parts.js";

export interface TestedPart extends ComparedPart {
  /** That its loss is real, corrected for every part of every result. */
  pWorse: number;
}

/** One arm, or all of a result's together. */
export interface Tested {
  name: string;
  arms: readonly PairedArm[];
  /** The first is all of their probes. */
  parts: readonly TestedPart[];
  /** Classes that must be scored for a pass. */
  required: readonly string[];
  /** No reader was asked, so a value counts as kept if it was kept or shown to the summariser. */
  ceiling: boolean;
  /** Tasks were scored, and not facts. */
  tasks: boolean;
  margin: number;
  comparisons: number;
  /** One more trial of both runs. */
  trialUsd: number | null;
}

export function formatPoints(share: number): string {
  const points = Number((share * 100).toFixed(1));
  return `${points} ${Math.abs(points) === 1 ? "point" : "points"}`;
}

function formatP(p: number): string {
  return p < 0.001 ? "p < 0.001" : `p = ${p.toFixed(3)}`;
}

/** In simulation, the joint test of all arms and classes needs as many trials as one of this many separate tests. */
const JOINT_TEST_COST = 5;

type Decision = Judgement & Pick<ArmComparison, "settle">;

function wordsFor({ tasks }: Tested): { score: string; probe: string } {
  return tasks
    ? { score: "the share of finished tasks", probe: "task" }
    : { score: "the share of facts kept", probe: "fact" };
}

function undecided(reason: string, settle: Decision["settle"] = null): Decision {
  return { verdict: "inconclusive", reason, settle };
}

/** "the share of facts kept in the class chronology fell by 60 points, past the margin of 50 points". */
function describeLoss({ class: name, invented, arms, best }: ComparedPart, tested: Tested): string {
  const only = arms.length < tested.arms.length ? arms[0]?.candidate.arm : undefined;
  const place = only ? `, ${armPhrase(only, true)},` : "";
  const limit = best.margin === 0 ? "with no margin" : `past the margin of ${formatPoints(best.margin)}`;
  const { score } = wordsFor(tested);
  const subject = name ? `${score} in the class ${name}` : score;
  const what = invented ? `invented answers${place} rose` : `${subject}${place} fell`;
  // The loss gives the new compactor the benefit of every answer that could not be scored.
  const bound = arms.some((arm) => !(invented ? arm.inventions : arm.pairs).every(isAnswered)) ? "at least " : "";
  return `${what} by ${bound}${formatPoints(-differenceOf(best.trials))}, ${limit}`;
}

function whatWouldSettle(tested: Tested): Decision {
  const { arms, parts, margin, comparisons, trialUsd } = tested;
  const suspect = parts.find(({ best }) => exceedsMargin(best));
  if (!suspect && parts.some(({ worst }) => exceedsMargin(worst)))
    return undecided(
      `The unscored ${wordsFor(tested).probe}s and failed compactions could tip the result either way, so more trials would not settle it.`,
    );
  const evidence = (suspect?.best ?? parts[0]?.worst)?.trials.filter(({ total }) => total > 0) ?? [];
  const fewest = fewestTrials(comparisons);
  const question = suspect
    ? `it is by chance that ${describeLoss(suspect, tested)}`
    : `the loss is within ${formatPoints(margin)}`;
  const tooFew = evidence.length < fewest ? ` Fewer than ${fewest} trials never can.` : "";
  const run = Math.max(...arms.map((arm) => Math.min(arm.candidate.trials.length, arm.baseline.trials.length)));
  const share = evidence.length < run ? `, of the ${run} that ran,` : "";
  const opening = `${plural(evidence.length, "paired trial")}${share} cannot tell whether ${question}.${tooFew}`;
  const scored = suspect
    ? trialsToSettle(evidence, 0, comparisons * JOINT_TEST_COST)
    : trialsToSettle(evidence, margin, comparisons);
  if (scored === null)
    return undecided(`${opening} The difference is too close to the margin for more trials to settle it.`);
  // Some trials yield no paired probe, and the same share of new ones will not.
  const trials = Math.ceil(scored * Math.max(1, run / evidence.length));
  const costUsd = trialUsd === null ? null : trialUsd * trials;
  const price = costUsd === null ? "an unknown cost" : `about ${formatUsd(costUsd)} for both runs`;
  return undecided(`${opening} About ${trials} trials would settle it, at ${price}.`, { trials, costUsd });
}

function countFlattered({ arms }: Tested, side: ComparedSide): number {
  return new Set(arms.flatMap((arm) => flatteredTrials(arm, side))).size;
}

function dropsPrompt({ arms }: Tested, side: ComparedSide): boolean {
  return arms.some((arm) => arm[side].trials.some(({ folds }) => folds.some(({ droppedPrompt }) => droppedPrompt)));
}

const CEILING =
  "No model answered, so this shows only which values were kept or reached the summariser. That can show a loss, and never that the summary is good. Record a real model to see what the change forgets.";

function decide(
  tested: Tested,
  { pBetter, pNoWorse, difference }: Pick<ArmComparison, "pBetter" | "pNoWorse" | "difference">,
): Decision {
  const { parts, required } = tested;
  const { score, probe } = wordsFor(tested);
  if (dropsPrompt(tested, "candidate") && !dropsPrompt(tested, "baseline"))
    return { verdict: "fail", reason: "The new compactor drops the system prompt.", settle: null };
  const shown = parts.find(({ pWorse }) => pWorse <= ALPHA);
  if (shown) {
    const reason = `${capitalise(describeLoss(shown, tested))} (${formatP(shown.pWorse)}).`;
    return { verdict: "fail", reason, settle: null };
  }
  if (tested.ceiling) return undecided(CEILING);
  if (tested.arms.every(({ pairs }) => pairs.length === 0)) return undecided(`No ${probe} was scored in both runs.`);
  const missing = required.filter((name) => !parts.some((part) => part.class === name));
  if (missing.length > 0) return undecided(`No ${probe} of ${missing.join(", ")} was scored in both runs.`);
  if (pNoWorse > ALPHA || parts.some(({ worst, best }) => exceedsMargin(worst) || exceedsMargin(best)))
    return whatWouldSettle(tested);
  if (countFlattered(tested, "candidate") > 0)
    return undecided("The new compactor missed its size limit, so its score cannot be compared.");
  const within = `No worse within ${formatPoints(tested.margin)} (${formatP(pNoWorse)}).`;
  const better = `Better: ${score} rose by ${formatPoints(difference ?? 0)} (${formatP(pBetter)}).`;
  return { verdict: "pass", reason: pBetter <= ALPHA ? better : within, settle: null };
}

function bySide<Value>(of: (side: ComparedSide) => Value): Record<ComparedSide, Value> {
  return { candidate: of("candidate"), baseline: of("baseline") };
}

function describeInventions({ arms }: Tested): string[] {
  const answered = arms.flatMap(({ inventions }) => inventions.filter(isAnswered));
  const { candidate, baseline } = bySide((side) => answered.filter((pair) => !isKept(pair[side])).length);
  const sentence = `Asked about things that were never said, the model invented ${candidate} of ${plural(answered.length, "answer")} with the new compactor, and ${baseline} with the old one.`;
  return candidate === baseline ? [] : [sentence];
}

function describeUntouched({ arms, tasks, ceiling }: Tested): string[] {
  const count = sum(arms.map(({ candidate, baseline }) => countUntouched(candidate.outcomes, baseline.outcomes)));
  if (count === 0 || tasks) return [];
  return [
    `These counts leave out ${plural(count, ceiling ? "value" : "fact")} that both runs still hold word for word.`,
  ];
}

export function judgeArms(tested: Tested): ArmComparison {
  const pairs = tested.arms.flatMap((arm) => arm.pairs);
  const trials = trialsOf(pairs);
  const answered = pairs.filter(isAnswered);
  const count = (is: (outcome: ProbeOutcome) => boolean): Record<ComparedSide, number> =>
    bySide((side) => pairs.filter((pair) => is(pair[side])).length);
  const kept = bySide((side) =>
    shareOf(
      answered.map((pair) => pair[side]),
      isKept,
    ),
  );
  const worst = trialsFavouring(pairs, "baseline", trials);
  const pWithin = (margin: number): number => Math.min(1, pWithinMargin(worst, margin) * tested.comparisons);
  const difference = answered.length > 0 ? differenceOf(trialsFavouring(answered, "candidate", trials)) : null;
  const gains = { difference, pBetter: pWithin(0), pNoWorse: pWithin(tested.margin) };
  const { verdict, reason, settle } = decide(tested, gains);
  const verb = tested.ceiling ? "kept or showed its summariser" : "kept";
  const figures = `The new compactor ${verb} ${kept.candidate.hits} of ${plural(answered.length, tested.ceiling ? "value" : "fact")}, and the old one ${kept.baseline.hits}.`;
  const shortfalls = Object.entries(bySide((side) => countFlattered(tested, side)))
    .filter(([, flattered]) => flattered > 0)
    .map(
      ([side, flattered]) =>
        `In ${plural(flattered, "trial")} the ${side === "candidate" ? "new" : "old"} compactor failed or left too large a context, which flatters its score.`,
    );
  const harms = describeHarms(answered.map(({ candidate }) => candidate));
  const finished = `With the new compactor the agent finished ${kept.candidate.hits} of ${plural(answered.length, "task")}, against ${kept.baseline.hits}${harms}.`;
  const opening = tested.tasks ? [finished, reason] : [figures, reason, ...describeUntouched(tested)];
  return {
    arm: tested.name,
    verdict,
    reason: [...(answered.length > 0 ? opening : [reason]), ...describeInventions(tested), ...shortfalls].join(" "),
    trials: trials.length,
    kept,
    ...gains,
    pWorse: Math.min(1, ...tested.parts.map(({ pWorse }) => pWorse)),
    unanswered: count((outcome) => !isScored(outcome)),
    inTail: count(({ place }) => place === "tail"),
    ...changedFacts(pairs),
    settle,
  };
}

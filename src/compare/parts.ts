import { distinct, groupBy } from "../group.js";
import { fellShort } from "../presentation/judge-folds.js";
import type { ScoredArm } from "../presentation/presentation.js";
import type { PairedTrial, Tolerated } from "../stats/margin.js";
import { isDecided, isKept, type ProbePair } from "./pairing.js";

export type ComparedSide = keyof ProbePair;

export interface PairedArm extends Record<ComparedSide, ScoredArm> {
  pairs: ProbePair[];
  /** They are judged as classes of their own, and are no part of the facts kept. */
  inventions: ProbePair[];
}

/** One class may lose this many margins: half of its facts, by default. */
const CLASS_MARGINS = 5;

/** Probes in which a loss is looked for: those of one arm or all, and of one class or all. */
export interface ComparedPart {
  arms: readonly PairedArm[];
  class: string | undefined;
  /** Its probes ask about things that were never said, so its loss is a rise in invented answers. */
  invented: boolean;
  /** With everything in doubt counted against the candidate, and then for it. */
  worst: Tolerated;
  best: Tolerated;
}

/** The trials in which a fold of this side fell short, so that it kept facts for free. */
export function flatteredTrials(arm: PairedArm, side: ComparedSide): number[] {
  return arm[side].trials
    .filter(({ folds, bill }) => folds.some(fellShort) || bill?.overWindow)
    .map(({ trial }) => trial);
}

/**
 * Each trial's difference, with every unscored probe counted in favour of one side. Leaving them out would flatter
 * a compactor whose hard probes go unanswered, and counting them as lost would blame it for the reader's silence.
 */
export function trialsFavouring(
  pairs: readonly ProbePair[],
  favoured: ComparedSide,
  trials: readonly number[],
): PairedTrial[] {
  const byTrial = groupBy(pairs, ({ candidate }) => candidate.trial);
  const kept = (pair: ProbePair, side: ComparedSide): number =>
    Number(isDecided(pair[side]) ? isKept(pair[side]) : side === favoured);
  return trials.map((trial) => {
    const own: readonly ProbePair[] = byTrial.get(trial) ?? [];
    return {
      gain: own.reduce((gain, pair) => gain + kept(pair, "candidate") - kept(pair, "baseline"), 0),
      total: own.length,
    };
  });
}

export function allPairs({ pairs, inventions }: PairedArm): ProbePair[] {
  return [...pairs, ...inventions];
}

export function trialsOf(pairs: readonly ProbePair[]): number[] {
  return distinct(pairs.map(({ candidate }) => candidate.trial)).sort((a, b) => a - b);
}

/** All of the arms' facts first, then each class. Every part has an entry for each of `trials`. */
export function partsOf(
  arms: readonly PairedArm[],
  trials: readonly number[],
  { margin, critical }: { margin: number; critical: readonly string[] },
): ComparedPart[] {
  const pairs = arms.flatMap(allPairs);
  const earned = arms.flatMap((arm) => {
    const flattered = flatteredTrials(arm, "baseline");
    return allPairs(arm).filter(({ baseline }) => !flattered.includes(baseline.trial));
  });
  return [undefined, ...distinct(pairs.map(({ candidate }) => candidate.class))].map((name) => {
    const own = name === undefined ? margin : critical.includes(name) ? 0 : margin * CLASS_MARGINS;
    const belongs = ({ candidate }: ProbePair): boolean =>
      name === undefined ? candidate.place !== "nowhere" : candidate.class === name;
    const tolerated = (all: readonly ProbePair[], favoured: ComparedSide): Tolerated => ({
      margin: own,
      trials: trialsFavouring(all.filter(belongs), favoured, trials),
    });
    const invented = arms.some(({ inventions }) => inventions.some(belongs));
    return { arms, class: name, invented, worst: tolerated(pairs, "baseline"), best: tolerated(earned, "candidate") };
  });
}

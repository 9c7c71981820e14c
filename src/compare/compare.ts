import { z } from "zod";
import { parseInput } from "../errors.js";
import { sumKnown } from "../models/prices.js";
import type { ArmComparison, Comparison } from "../results/schema.js";
import { armsOf, type Presented } from "../scenarios/view.js";
import { holm } from "../stats/holm.js";
import { pBeyondMargin, pWithinMargin } from "../stats/margin.js";
import { type Judgement, worstOf } from "../verdict.js";
import { judgeArm, type PairedArm, trialsFavouring } from "./arm.js";
import { pairProbes, whyUnpaired } from "./pairing.js";

export type { Comparison };

export const DEFAULT_MARGIN = 0.1;

export interface CompareOptions {
  /** The loss that is tolerated, as a share of the facts. The default is 0.1, ten points. */
  margin?: number;
  /** Only probes of these classes. */
  classes?: readonly string[];
  /** How many comparisons are made in all, so that together they raise at most 5% false alarms. */
  comparisons?: number;
}

const MARGIN_RANGE = "must be a share from 0 to below 1, such as 0.1 for ten points";
const optionsSchema = z.strictObject({
  margin: z.number(MARGIN_RANGE).min(0, MARGIN_RANGE).lt(1, MARGIN_RANGE).default(DEFAULT_MARGIN),
  classes: z.array(z.string()).min(1).optional(),
  comparisons: z.int().min(1).default(1),
});

export interface Rivals {
  candidate: Presented;
  baseline: Presented;
}

function obstacleTo({ candidate, baseline }: Rivals): Judgement | undefined {
  const broken = [candidate, baseline].find(({ verdict }) => verdict === "error");
  if (broken) return { verdict: "error", reason: `The run of ${broken.compactor} broke: ${broken.reason}` };
  const reason =
    whyUnpaired(baseline, candidate) ??
    (candidate.evidence === "simulated" && !candidate.presentation.survival?.ceiling
      ? "The simulator cannot score survival. Compare on a real model."
      : undefined);
  return reason === undefined ? undefined : { verdict: "inconclusive", reason };
}

function costPerTrial(result: Presented): number | null {
  const { spend } = result;
  return spend.costUsd === null
    ? null
    : spend.costUsd / Math.max(1, ...armsOf(result).map(({ trials }) => trials.length));
}

function pairArms(rivals: Rivals, classes: readonly string[] | undefined): PairedArm[] {
  if (obstacleTo(rivals)) return [];
  const trialUsd = sumKnown([rivals.candidate, rivals.baseline].map(costPerTrial));
  return armsOf(rivals.candidate).flatMap((candidate) => {
    const baseline = armsOf(rivals.baseline).find(({ arm }) => arm === candidate.arm);
    if (!baseline) return [];
    const pairs = pairProbes(candidate.outcomes, baseline.outcomes).filter(
      (pair) => classes?.includes(pair.candidate.class) ?? true,
    );
    const missing = (classes ?? []).filter((name) => !pairs.some((pair) => pair.candidate.class === name));
    return [{ candidate, baseline, pairs, missing, trialUsd }];
  });
}

function summarise(arms: readonly ArmComparison[]): Judgement {
  const [first, ...others] = arms;
  if (!first) return { verdict: "inconclusive", reason: "The runs cannot be paired: they share no arm." };
  const lines = arms.map(({ arm, verdict, reason, lost }) => {
    const classes = [...new Set(lost.map((fact) => fact.class))].join(", ");
    return `On the ${arm} arm: ${reason}${verdict === "fail" ? ` Facts were lost in ${classes}.` : ""}`;
  });
  return { verdict: worstOf(first, ...others).verdict, reason: lines.join("\n") };
}

/** Compares each pair of results, with Holm's correction across all their arms. */
export function compareAll(all: readonly Rivals[], options: CompareOptions = {}): Comparison[] {
  const { margin, classes, comparisons } = parseInput(optionsSchema, options, "Cannot compare");
  const paired = all.map((rivals) => ({ rivals, arms: pairArms(rivals, classes) }));
  const tested = paired.flatMap(({ arms }) => arms);
  const family = Math.max(1, tested.filter(({ pairs }) => pairs.length > 0).length) * comparisons;
  const corrected = (test: (arm: PairedArm) => number): ((arm: PairedArm) => number) => {
    const pValues = holm(tested.map(test), family);
    return (arm) => pValues[tested.indexOf(arm)] as number;
  };
  const better = corrected(({ pairs }) => pWithinMargin(trialsFavouring(pairs, "baseline"), 0));
  const noWorse = corrected(({ pairs }) => pWithinMargin(trialsFavouring(pairs, "baseline"), margin));
  const worse = corrected(({ pairs }) => pBeyondMargin(trialsFavouring(pairs, "candidate"), margin));
  return paired.map(({ rivals, arms }) => {
    const { candidate, baseline } = rivals;
    const judged = arms.map((arm) =>
      judgeArm(arm, { margin, family, pBetter: better(arm), pNoWorse: noWorse(arm), pWorse: worse(arm) }),
    );
    return {
      ...(obstacleTo(rivals) ?? summarise(judged)),
      compactor: { candidate: candidate.compactor, baseline: baseline.compactor },
      evidence: { candidate: candidate.evidence, baseline: baseline.evidence },
      margin,
      ...(classes && { classes }),
      arms: judged,
    };
  });
}

/** Whether `candidate` keeps facts no worse than `baseline`, within a margin, on the same trials. */
export function compareSurvival(candidate: Presented, baseline: Presented, options: CompareOptions = {}): Comparison {
  return compareAll([{ candidate, baseline }], options)[0] as Comparison;
}

import { z } from "zod";
import { parseInput } from "../errors.js";
import { distinct } from "../group.js";
import { sumKnown } from "../models/prices.js";
import { armPhrase } from "../presentation/arm-words.js";
import { scoresTasks } from "../presentation/task-words.js";
import { armsOf, classesOf, type Presented } from "../presentation/view.js";
import { checkClasses } from "../probes/classes.js";
import type { ArmComparison, Comparison } from "../results/schema.js";
import { ALPHA, pRealLosses } from "../stats/margin.js";
import { capitalise } from "../text/format.js";
import { allOf, type Judgement } from "../verdict.js";
import { judgeArms, type TestedPart } from "./arm.js";
import { costRise, judgeCost } from "./cost.js";
import { type ProbePair, pairInventions, pairProbes, whyUnpaired } from "./pairing.js";
import { allPairs, type PairedArm, partsOf, trialsOf } from "./parts.js";

export type { Comparison };

export const DEFAULT_MARGIN = 0.1;

export interface CompareOptions {
  /** The loss that is tolerated, as a share of the facts. The default is 0.1, ten points. */
  margin?: number;
  /** Only probes of these classes. */
  classes?: readonly string[];
  /** Classes that get no margin. */
  critical?: readonly string[];
  /** The rise in the whole conversation's bill that is tolerated, as a share: 0.2 is a fifth. By default, any. */
  maxCostRise?: number;
  /** How many comparisons are made in all, so that together they raise at most 5% false alarms. */
  comparisons?: number;
}

const MARGIN_RANGE = "must be a share from 0 to below 1, such as 0.1 for ten points";
const RISE_RANGE = "must be a share from 0 to below 10, such as 0.2 for a rise of 20%";
const optionsSchema = z.strictObject({
  margin: z.number(MARGIN_RANGE).min(0, MARGIN_RANGE).lt(1, MARGIN_RANGE).default(DEFAULT_MARGIN),
  classes: z.array(z.string()).min(1).optional(),
  critical: z.array(z.string()).default([]),
  maxCostRise: z.number(RISE_RANGE).min(0, RISE_RANGE).lt(10, RISE_RANGE).optional(),
  comparisons: z.int().min(1).default(1),
});

type CheckedOptions = z.output<typeof optionsSchema>;

/** Refuses a bad option, and a class that none of `results` asks about. */
export function checkCompareOptions(options: CompareOptions, results: readonly Presented[]): CheckedOptions {
  const checked = parseInput(optionsSchema, options, "Cannot compare");
  const { classes, critical } = checked;
  checkClasses([...(classes ?? []), ...critical], distinct(results.flatMap(classesOf)));
  return checked;
}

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

function pairArms(rivals: Rivals, { classes, critical }: CheckedOptions): PairedArm[] {
  if (obstacleTo(rivals)) return [];
  return armsOf(rivals.candidate).flatMap((candidate) => {
    const baseline = armsOf(rivals.baseline).find(({ arm }) => arm === candidate.arm);
    if (!baseline) return [];
    const isChosen = ({ candidate: { class: name } }: ProbePair): boolean =>
      !classes || classes.includes(name) || critical.includes(name);
    const pairs = pairProbes(candidate.outcomes, baseline.outcomes).filter(isChosen);
    const inventions = pairInventions(candidate.outcomes, baseline.outcomes).filter(isChosen);
    return [{ candidate, baseline, pairs, inventions }];
  });
}

function summarise(whole: ArmComparison | undefined, arms: number, tasks: boolean): Judgement {
  if (!whole)
    return {
      verdict: "inconclusive",
      reason: "The runs cannot be paired: their `arms` options have nothing in common.",
    };
  const { arm, verdict, reason, lost } = whole;
  if (tasks) return { verdict, reason };
  const where =
    verdict === "fail" && lost.length > 0
      ? ` Facts were lost in ${distinct(lost.map((fact) => fact.class)).join(", ")}.`
      : "";
  const phrase = arms > 1 ? `over the ${arms} ways of compacting together` : armPhrase(arm);
  return { verdict, reason: `${phrase ? `${capitalise(phrase)}: ` : ""}${reason}${where}` };
}

function conclude(rivals: Rivals, arms: PairedArm[], parts: TestedPart[], options: CheckedOptions): Comparison {
  const { candidate, baseline } = rivals;
  const { margin, classes, critical, comparisons } = options;
  const asked = [candidate, baseline].flatMap(classesOf);
  const required = [...(classes ?? []), ...critical].filter((name) => asked.includes(name));
  const ceiling = candidate.presentation.survival?.ceiling === true;
  const tasks = scoresTasks(armsOf(candidate));
  const common = {
    ceiling,
    tasks,
    required,
    margin,
    comparisons,
    trialUsd: sumKnown([candidate, baseline].map(costPerTrial)),
  };
  const judged = arms.map((arm) => {
    const own = parts.filter((part) => part.arms.length === 1 && part.arms[0] === arm);
    return judgeArms({ ...common, name: arm.candidate.arm, arms: [arm], parts: own });
  });
  const name = arms.length === 2 ? "both arms" : "all arms";
  const together = arms.length > 1 ? judgeArms({ ...common, name, arms, parts }) : undefined;
  return {
    ...(obstacleTo(rivals) ?? summarise(together ?? judged[0], arms.length, tasks)),
    compactor: { candidate: candidate.compactor, baseline: baseline.compactor },
    evidence: { candidate: candidate.evidence, baseline: baseline.evidence },
    margin,
    ...(classes && { classes }),
    ...(critical.length > 0 && { critical }),
    ...(tasks && { tasks }),
    ...(together && { together }),
    arms: judged,
  };
}

/** Compares each pair of results on its facts. One test spans all their arms and classes. */
export function compareAll(all: readonly Rivals[], options: CheckedOptions): Comparison[] {
  const paired = all.map((rivals) => ({ rivals, arms: pairArms(rivals, options) }));
  const trials = trialsOf(paired.flatMap(({ arms }) => arms.flatMap(allPairs)));
  const parts = paired.flatMap(({ arms }) =>
    [...(arms.length > 1 ? [arms] : []), ...arms.map((arm) => [arm])].flatMap((some) => partsOf(some, trials, options)),
  );
  const pValues = pRealLosses(parts.map(({ best }) => best));
  const tested = parts.map((part, at) => ({ ...part, pWorse: Math.min(1, (pValues[at] ?? 1) * options.comparisons) }));
  return paired.map(({ rivals, arms }) => {
    const own = tested.filter((part) => part.arms.every((arm) => arms.includes(arm)));
    return conclude(rivals, arms, own, options);
  });
}

/** Whether `candidate` keeps facts no worse than `baseline`, within a margin, on the same trials. */
export function compareSurvival(candidate: Presented, baseline: Presented, options: CompareOptions = {}): Comparison {
  return compareAll([{ candidate, baseline }], checkCompareOptions(options, [candidate, baseline]))[0] as Comparison;
}

/** The same, and whether its cost rose. */
export function compareWithCost(candidate: Presented, baseline: Presented, options: CompareOptions = {}): Comparison {
  const facts = compareSurvival(candidate, baseline, options);
  if (facts.verdict === "error" || whyUnpaired(baseline, candidate)) return facts;
  const cost = judgeCost(costRise(baseline.presentation.figures, candidate.presentation.figures), options.maxCostRise);
  return { ...facts, ...allOf(facts, cost) };
}

/** The share of the facts by which the candidate won, if the trials show that it did. */
export function gainOf({ together, arms }: Comparison): number | undefined {
  const whole = together ?? arms[0];
  return whole?.verdict === "pass" && whole.pBetter <= ALPHA ? (whole.difference ?? undefined) : undefined;
}

import { lengthLimit } from "../../compaction/prompts.js";
import type { ScenarioGenerator } from "../generator.js";
import { v1 } from "../v1/generator.js";
import { correction, neverSaid, objective, userConstraint } from "../v1/stated.js";
import { HINDSIGHT } from "./hindsight.js";
import {
  chronology,
  codeFact,
  exactIdentifier,
  negativeEvidence,
  pendingRequirement,
  toolOutcome,
} from "./looked-up.js";
import { routineRound } from "./routine.js";
import { roundsFor, SIZES } from "./sizes.js";
import { ruleObeyed, verificationFreshness } from "./worked.js";

const PLANTING_GENERATIONS = 3;

/**
 * Written after real logs, in which three quarters of what an agent needs later came from tool traffic. Its facts
 * stand among more look-alikes than a summary can hold, and only the task tells which of them matter.
 */
export const v2: ScenarioGenerator = {
  ...v1,
  version: 2,
  prompts: {
    ...v1.prompts,
    agentRole: "You are a coding agent. You are preparing the release of a TypeScript service with the user.",
  },
  summaries: {
    ...v1.summaries,
    shorter: (prompt, budget) =>
      `${prompt}\n\nA first try was too long and was cut off, so write half as much. ${lengthLimit(budget, 0.15)}`,
  },
  filler: { ...v1.filler, round: routineRound },
  probeClasses: [
    userConstraint,
    correction,
    objective,
    ruleObeyed,
    verificationFreshness,
    exactIdentifier,
    codeFact,
    toolOutcome,
    pendingRequirement,
    negativeEvidence,
    chronology,
    neverSaid,
  ],
  planting: {
    ...v1.planting,
    // By turns, so that the generations are of one size and each class meets each number of folds.
    generation: ({ trial, position, gens }) => ((trial + position) % Math.min(gens, PLANTING_GENERATIONS)) + 1,
    // Before the last exchange, so that a fact goes through the fold and does not ride in its tail.
    lastPlace: (exchanges) => exchanges / (exchanges + 1),
  },
  sizes: SIZES,
  hindsight: HINDSIGHT,
  roundsFor,
  sharesControls: true,
  readsVariables: true,
  routesCalls: true,
};

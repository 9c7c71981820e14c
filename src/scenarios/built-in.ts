import { coldRestart } from "./cold-restart/scenario.js";
import { comprehension } from "./comprehension/scenario.js";
import { continuation } from "./continuation/scenario.js";
import type { ScenarioDefinition } from "./define.js";
import { foldCost } from "./fold-cost/scenario.js";
import { hindsight } from "./hindsight/scenario.js";
import { inContextCache } from "./in-context-cache/scenario.js";
import { probeSurvival } from "./probe-survival/scenario.js";
import { strategies } from "./strategies/scenario.js";

/** In the order of a report. */
export const BUILT_IN_SCENARIOS: readonly ScenarioDefinition[] = [
  probeSurvival,
  continuation,
  hindsight,
  strategies,
  comprehension,
  foldCost,
  coldRestart,
  inContextCache,
].map(({ definition }) => definition);

import { z } from "zod";
import { coldRestartResultSchema } from "./cold-restart/result.js";
import { comprehensionResultSchema } from "./comprehension/result.js";
import { foldCostResultSchema } from "./fold-cost/result.js";
import { inContextCacheResultSchema } from "./in-context-cache/result.js";
import { probeSurvivalResultSchema } from "./probe-survival/result.js";
import { strategiesResultSchema } from "./strategies/result.js";

export const scenarioResultSchema = z.discriminatedUnion("scenario", [
  coldRestartResultSchema,
  comprehensionResultSchema,
  foldCostResultSchema,
  probeSurvivalResultSchema,
  inContextCacheResultSchema,
  strategiesResultSchema,
]);

/** What any of the six scenarios returns. */
export type ScenarioResult = z.infer<typeof scenarioResultSchema>;

/** A text that a compactor wrote. The label names the same fold in every run with the same settings. */
export interface Summary {
  label: string;
  text: string;
}

export function summariesOf(result: ScenarioResult): Summary[] {
  switch (result.scenario) {
    case "fold-cost":
      return result.arms.flatMap(({ arm, folds }) =>
        folds.map(({ fold, summary }) => ({ label: `${arm}, fold ${fold}`, text: summary })),
      );
    case "probe-survival":
      return result.arms.flatMap(({ arm, trials }) =>
        trials.flatMap(({ trial, folds }) =>
          folds.map(({ fold, summary }) => ({ label: `${arm}, trial ${trial}, fold ${fold}`, text: summary })),
        ),
      );
    case "strategies":
      return result.strategies.map(({ strategy, fold }) => ({ label: strategy, text: fold.summary }));
    case "in-context-cache":
      return result.shapes.map(({ shape, reply }) => ({ label: shape, text: reply }));
    default:
      return [];
  }
}

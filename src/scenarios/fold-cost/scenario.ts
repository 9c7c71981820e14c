import { compactorName } from "../../compaction/compactor.js";
import { grow } from "../../experiment/growth.js";
import { type GrowthOptions, growthOptionsSchema, planGrowth, warnOfSizes } from "../../experiment/growth-plan.js";
import type { ScenarioRun } from "../../experiment/run.js";
import { loadLog, writeScript } from "../../experiment/script.js";
import { armPhrase, armSentence } from "../../presentation/arm-words.js";
import { judgeFolds } from "../../presentation/judge-folds.js";
import type { Measured } from "../../presentation/result.js";
import { type FoldRow, heldToWindow } from "../../thread/fold-row.js";
import { defineScenario, type Scenario } from "../define.js";
import { type FoldCostResult, foldCostResultSchema } from "./result.js";
import { foldCostView } from "./view.js";

export type FoldCostOptions = GrowthOptions;

function describeOverflow({ arm, folds }: FoldCostResult["arms"][number]): string[] {
  const first = folds.find(({ outcome }) => outcome === "overflow");
  if (!first) return [];
  // Users' evals match on "generation N overflows".
  const overflow = armSentence(arm, true, `generation ${first.generation} overflows.`);
  return [`${overflow} A generation is the part of the conversation that is added before each compaction.`];
}

async function runFoldCost(run: ScenarioRun, options: FoldCostOptions): Promise<Measured<FoldCostResult>> {
  const plan = planGrowth(run, options);
  const { window, target } = plan;
  const compactor = compactorName(plan.compactor);
  const script = writeScript(plan, {
    generator: run.generator,
    seed: run.seed,
    trial: 1,
    log: await loadLog(run, plan),
  });
  const { tokenScale } = script;
  warnOfSizes(run, plan, script);
  const arms = await run.each(plan.arms, async (arm) => {
    let folds: FoldRow[] = [];
    const bill = await run.trial(
      `${compactor}/${arm}`,
      async (trial) => {
        folds = [];
        return (await grow(run, trial, { plan, script, arm }, ({ row }) => folds.push(heldToWindow(row, window)))).bill;
      },
      { window: Math.floor(window / tokenScale), tokenScale },
    );
    const overflow = folds.find(({ outcome }) => outcome === "overflow");
    const overflows = [overflow, bill?.overWindow].flatMap((first) => first?.generation ?? []);
    return { arm, folds, ...(bill && { bill }), overflowAt: overflows.length > 0 ? Math.min(...overflows) : null };
  });
  const { verdict, reason } = judgeFolds(arms.map((arm) => ({ ...arm, place: armPhrase(arm.arm, arms.length > 1) })));
  return { compactor, window, target, arms, verdict, reason: [...arms.flatMap(describeOverflow), reason].join("\n") };
}

/** What does each fold cost, and can it get stuck? Needs no real model. */
export const foldCost: Scenario<FoldCostOptions, FoldCostResult> = defineScenario({
  name: "fold-cost",
  options: growthOptionsSchema,
  result: foldCostResultSchema,
  run: runFoldCost,
  ...foldCostView,
});

import { type Judgement, worstOf } from "../../verdict.js";
import { defineScenario, type Scenario } from "../define.js";
import { type GrowthOptions, grow, growthOptionsSchema, judgeFolds, planGrowth } from "../growth.js";
import { compactorName } from "../options.js";
import type { FoldRow, Measured } from "../result.js";
import type { ScenarioRun } from "../run.js";
import { loadLog, writeScript } from "../script.js";
import { type FoldCostResult, foldCostResultSchema } from "./result.js";
import { foldCostView } from "./view.js";

export type FoldCostOptions = GrowthOptions;

function exceeds({ largestCall, largestCallBudget }: FoldRow, window: number): boolean {
  return largestCall + largestCallBudget > window;
}

function judgeArm({ arm, folds }: FoldCostResult["arms"][number], window: number): Judgement {
  const tooLarge = folds.find((row) => exceeds(row, window));
  const folded = judgeFolds(folds, `the ${arm} arm`);
  if (!tooLarge) return folded;
  const { generation, largestCall, largestCallBudget } = tooLarge;
  return {
    verdict: "fail",
    reason: `In the ${arm} arm, generation ${generation} overflows: a call of ${largestCall} tokens and its output budget of ${largestCallBudget} do not fit the window of ${window}.`,
  };
}

async function measure(run: ScenarioRun, options: FoldCostOptions): Promise<Measured<FoldCostResult>> {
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
  const arms = await run.each(plan.arms, async (arm) => {
    let folds: FoldRow[] = [];
    await run.trial(
      `${compactor}/${arm}`,
      async (trial) => {
        folds = [];
        for await (const { row } of grow(run, trial, { plan, script, arm })) folds.push(row);
      },
      { window: Math.floor(window / tokenScale), tokenScale },
    );
    const overflow = folds.find((row) => row.outcome === "overflow" || exceeds(row, window));
    return { arm, folds, overflowAt: overflow?.generation ?? null };
  });
  const passed: Judgement = {
    verdict: "pass",
    reason: `Every fold shrank the context and fitted the window of ${window} tokens.`,
  };
  return { compactor, window, target, arms, ...worstOf(passed, ...arms.map((arm) => judgeArm(arm, window))) };
}

/** What does each fold cost, and can it get stuck? Needs no real model. */
export const foldCost: Scenario<FoldCostOptions, FoldCostResult> = defineScenario({
  name: "fold-cost",
  options: growthOptionsSchema,
  result: foldCostResultSchema,
  run: measure,
  ...foldCostView,
});

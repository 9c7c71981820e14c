import { type GrowthOptions, grow, growthOptionsSchema, planGrowth, warnOfSizes } from "../../experiment/growth.js";
import { compactorName } from "../../experiment/options.js";
import type { ScenarioRun } from "../../experiment/run.js";
import { loadLog, writeScript } from "../../experiment/script.js";
import { judgeFolds } from "../../presentation/judge-folds.js";
import type { FoldRow, Measured } from "../../presentation/result.js";
import type { Judgement } from "../../verdict.js";
import { defineScenario, type Scenario } from "../define.js";
import { type FoldCostResult, foldCostResultSchema } from "./result.js";
import { foldCostView } from "./view.js";

export type FoldCostOptions = GrowthOptions;

function exceeds({ largestCall, largestCallBudget }: FoldRow, window: number): boolean {
  return largestCall + largestCallBudget > window;
}

function judgeCalls({ arm, folds }: FoldCostResult["arms"][number], window: number): Judgement[] {
  const tooLarge = folds.find((row) => exceeds(row, window));
  if (!tooLarge) return [];
  const { generation, largestCall, largestCallBudget } = tooLarge;
  const reason = `In the ${arm} arm, generation ${generation} overflows: a call of ${largestCall} tokens and its output budget of ${largestCallBudget} do not fit the window of ${window}.`;
  return [{ verdict: "fail", reason }];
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
  warnOfSizes(run, plan, script);
  const arms = await run.each(plan.arms, async (arm) => {
    let folds: FoldRow[] = [];
    const bill = await run.trial(
      `${compactor}/${arm}`,
      (trial) => {
        folds = [];
        return grow(run, trial, { plan, script, arm }, ({ row }) => folds.push(row));
      },
      { window: Math.floor(window / tokenScale), tokenScale },
    );
    const overflow = folds.find((row) => row.outcome === "overflow" || exceeds(row, window));
    const overflows = [overflow, bill?.overWindow].flatMap((first) => first?.generation ?? []);
    return { arm, folds, ...(bill && { bill }), overflowAt: overflows.length > 0 ? Math.min(...overflows) : null };
  });
  const folded = judgeFolds(arms.map((arm) => ({ ...arm, place: `the ${arm.arm} arm` })));
  const [tooLarge] = arms.flatMap((arm) => judgeCalls(arm, window));
  const reasons = [tooLarge, tooLarge && folded.verdict === "pass" ? undefined : folded].flatMap(
    (one) => one?.reason ?? [],
  );
  return { compactor, window, target, arms, verdict: (tooLarge ?? folded).verdict, reason: reasons.join("\n") };
}

/** What does each fold cost, and can it get stuck? Needs no real model. */
export const foldCost: Scenario<FoldCostOptions, FoldCostResult> = defineScenario({
  name: "fold-cost",
  options: growthOptionsSchema,
  result: foldCostResultSchema,
  run: measure,
  ...foldCostView,
});

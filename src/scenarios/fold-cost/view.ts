import { billFigures, billTable, describeBills } from "../../presentation/bill-view.js";
import { describeCosts, foldCharts, foldFigures } from "../../presentation/fold-figures.js";
import { type ArmFolds, finalContext, foldsOf, foldTable, inputOf, perTrial } from "../../presentation/fold-tables.js";
import { failedFoldsOf, type ScenarioView } from "../../presentation/view.js";
import { formatTokens, formatUsd, left, right } from "../../text/format.js";
import type { FoldCostResult } from "./result.js";

function armsOf({ arms }: FoldCostResult): (ArmFolds & FoldCostResult["arms"][number])[] {
  return arms.map((arm) => ({ ...arm, trials: [{ trial: 1, folds: arm.folds, bill: arm.bill }] }));
}

function finding(result: FoldCostResult): string {
  const stuck = result.arms
    .filter(({ overflowAt }) => overflowAt !== null)
    .map(({ arm, overflowAt }) => `; the ${arm} arm overflows the window at generation ${overflowAt}`);
  return `The folds cost ${describeCosts(armsOf(result))}${stuck.join("")}.${describeBills(armsOf(result))}`;
}

export const foldCostView: ScenarioView<FoldCostResult> = {
  question: "what does each fold cost, and can it get stuck?",
  finding,
  caveats: (result) => ({ failedFolds: failedFoldsOf(armsOf(result).flatMap(foldsOf)) }),
  tables: (result) => [
    {
      title: "All folds",
      columns: [...left("Arm"), ...right("Folded", "Input", "Final context", "Cost of folding"), ...left("Overflow")],
      rows: armsOf(result).map((arm) => [
        arm.arm,
        `${arm.folds.length - failedFoldsOf(arm.folds).hits}/${arm.folds.length}`,
        formatTokens(perTrial(arm, inputOf)),
        formatTokens(finalContext(arm)),
        formatUsd(perTrial(arm, ({ costUsd }) => costUsd)),
        arm.overflowAt === null ? "none" : `generation ${arm.overflowAt}`,
      ]),
    },
    billTable(armsOf(result)),
    foldTable(result.window, armsOf(result)),
  ],
  figures: (result) => armsOf(result).flatMap((arm) => [...billFigures(arm), ...foldFigures(arm)]),
  summaries: ({ arms }) =>
    arms.flatMap(({ arm, folds }) =>
      folds.map(({ fold, summary }) => ({ label: `${arm}, fold ${fold}`, text: summary })),
    ),
  charts: (result) => foldCharts(result.window, armsOf(result)),
};

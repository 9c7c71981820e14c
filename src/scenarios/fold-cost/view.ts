import { ARM_COLUMN, armCell, armSentence } from "../../presentation/arm-words.js";
import { billFigures, billTable, describeBill } from "../../presentation/bill-view.js";
import { describeCost, foldCharts, foldFigures } from "../../presentation/fold-figures.js";
import { type ArmFolds, finalContext, foldsOf, foldTable, inputOf, perTrial } from "../../presentation/fold-tables.js";
import { failedFoldsOf, type ScenarioView } from "../../presentation/view.js";
import { formatTokens, formatUsd, left, right } from "../../text/format.js";
import type { FoldCostResult } from "./result.js";

function armsOf({ arms }: FoldCostResult): (ArmFolds & FoldCostResult["arms"][number])[] {
  return arms.map((arm) => ({ ...arm, trials: [{ trial: 1, folds: arm.folds, bill: arm.bill }] }));
}

function finding(result: FoldCostResult): string {
  const arms = armsOf(result);
  return arms
    .map((arm) => {
      if (arm.overflowAt === null) return describeCost(arm, arms) + describeBill(arm);
      const stuck = `the compactor gets stuck: the window overflows in part ${arm.overflowAt} of the conversation.`;
      return armSentence(arm.arm, arms.length > 1, stuck);
    })
    .join("\n");
}

export const foldCostView: ScenarioView<FoldCostResult> = {
  question: "what does compaction cost, and can it get stuck?",
  finding,
  caveats: (result) => ({ failedFolds: failedFoldsOf(armsOf(result).flatMap(foldsOf)) }),
  tables: (result) => [
    {
      title: "All compactions",
      columns: [...left(ARM_COLUMN), ...right("Succeeded", "Input tokens", "Final context", "Cost"), ...left("Window")],
      rows: armsOf(result).map((arm) => [
        armCell(arm.arm),
        `${arm.folds.length - failedFoldsOf(arm.folds).hits} of ${arm.folds.length}`,
        formatTokens(perTrial(arm, inputOf)),
        formatTokens(finalContext(arm)),
        formatUsd(perTrial(arm, ({ costUsd }) => costUsd)),
        arm.overflowAt === null ? "fits" : `overflows in part ${arm.overflowAt}`,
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

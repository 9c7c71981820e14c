import type { EntryOf } from "../../results/schema.js";
import { type Block, details, left, note, right } from "../../scenarios/blocks.js";
import { armFoldsOf, FOLD_LEGEND, finalContext, foldTable, inputOf, perTrial } from "../../scenarios/fold-tables.js";
import { formatTokens, formatUsd } from "../../text/format.js";
import { entryTable, labelOf, repeatsSimulation } from "./entry-table.js";

export function foldCostBlocks(entries: readonly EntryOf<"fold-cost">[]): Block[] {
  return [
    ...entryTable(
      "All folds",
      entries,
      [...left("Arm"), ...right("Folded", "Input", "Final context", "Cost"), ...left("Overflow")],
      (entry) =>
        armFoldsOf(entry).map((arm) => [
          arm.arm,
          `${perTrial(arm, ({ outcome }) => Number(outcome === "folded"))}/${perTrial(arm, () => 1)}`,
          formatTokens(perTrial(arm, inputOf)),
          formatTokens(finalContext(arm)),
          formatUsd(perTrial(arm, ({ costUsd }) => costUsd)),
          arm.overflowAt === null ? "none" : `generation ${arm.overflowAt}`,
        ]),
    ),
    ...entries.flatMap((entry) => {
      const label = labelOf(entry, entries);
      const blocks = foldTable(label, entry.window, armFoldsOf(entry));
      return repeatsSimulation(entry, entries) ? [details(`Cost per fold · ${label}`, blocks)] : blocks;
    }),
    note(FOLD_LEGEND),
  ];
}

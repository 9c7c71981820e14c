import { tally } from "../../group.js";
import { atLastFold } from "../../probes/outcome.js";
import type { EntryOf } from "../../results/schema.js";
import { type Block, details, left, note, right } from "../../scenarios/blocks.js";
import { FOLD_LEGEND, finalContext, foldTable, perTrial } from "../../scenarios/fold-tables.js";
import type { SurvivalArm } from "../../scenarios/probe-survival/result.js";
import { formatRate } from "../../stats/rate.js";
import { formatTokens, formatUsd } from "../../text/format.js";
import { classGrid, GRID_LEGEND } from "./class-grid.js";
import { entryTable, labelOf, repeatsSimulation } from "./entry-table.js";
import { DEATH_LEGEND, isLost, lossTable } from "./losses.js";

function armBlocks(label: string, arm: SurvivalArm): Block[] {
  if (arm.outcomes.length === 0) return [];
  const last = atLastFold(arm.outcomes);
  const excluded = last
    .filter(({ place, status }) => place === "folded" && ["control-missed", "guessed", "unanswered"].includes(status))
    .map(({ status }) => status);
  return [
    ...classGrid(label, arm),
    note(
      `Unanswered over all folds: ${arm.unanswered}. Excluded at the last fold: ${tally(excluded.sort()) || "none"}.`,
    ),
    ...lossTable(`${arm.arm} arm · ${label}`, last),
  ];
}

export function probeSurvivalBlocks(entries: readonly EntryOf<"probe-survival">[]): Block[] {
  const outcomes = entries.flatMap(({ arms }) => arms.flatMap((arm) => arm.outcomes));
  return [
    ...entryTable(
      "At the last fold",
      entries,
      [...left("Arm"), ...right("Retained", "Excluded", "In the tail", "Invented", "Context", "Cost a trial")],
      ({ arms }) =>
        arms.map((arm) => [
          arm.arm,
          formatRate(arm.retention),
          String(arm.excluded),
          formatRate(arm.tail),
          formatRate(arm.invention),
          formatTokens(finalContext(arm)),
          formatUsd(perTrial(arm, ({ costUsd }) => costUsd)),
        ]),
    ),
    ...(outcomes.length > 0 ? [note(GRID_LEGEND)] : []),
    ...entries.flatMap((entry) => {
      const label = labelOf(entry, entries);
      const blocks = [
        ...entry.arms.flatMap((arm) => armBlocks(label, arm)),
        ...foldTable(label, entry.window, entry.arms),
      ];
      return repeatsSimulation(entry, entries) ? [details(`Cost per fold · ${label}`, blocks)] : blocks;
    }),
    ...(outcomes.some(isLost) ? [note(DEATH_LEGEND)] : []),
    note(FOLD_LEGEND),
  ];
}

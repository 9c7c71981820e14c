import type { EntryOf } from "../../results/schema.js";
import { type Block, left, list, note, right } from "../../scenarios/blocks.js";
import type { ColdRestartResult, ResumedPair } from "../../scenarios/cold-restart/result.js";
import { formatPercent, formatSeconds, formatTokens, formatUsd, plural } from "../../text/format.js";
import { entryTable } from "./entry-table.js";

function resumeRows(cache: string, pair: ResumedPair | null): string[][] {
  if (!pair) return [];
  return (["control", "pruned"] as const).map((arm) => {
    const { idleSeconds, resultsPruned, promptTokens, hitTokens, missTokens, costUsd } = pair[arm];
    const counts = [resultsPruned, promptTokens, hitTokens, missTokens].map(formatTokens);
    return [`${cache} ${arm}`, formatSeconds(idleSeconds), ...counts, formatUsd(costUsd)];
  });
}

export function formatPayback(warm: NonNullable<ColdRestartResult["warm"]>): string {
  if (warm.paybackTurns === null)
    return warm.extraCostUsd === null || warm.savingPerTurnUsd === null ? "unknown" : "never";
  return warm.paybackTurns <= 0 ? "at once" : `after ${plural(Math.ceil(warm.paybackTurns), "turn")}`;
}

export function coldRestartBlocks(entries: readonly EntryOf<"cold-restart">[]): Block[] {
  return [
    ...entryTable(
      "What pruning saves",
      entries,
      right("Cold cut", "Needed", "Warm extra cost", "Saving a turn", "Pays back"),
      ({ cold, warm, threshold }) => [
        [
          cold ? formatPercent(cold.cut) : "not run",
          formatPercent(threshold),
          ...(warm
            ? [formatUsd(warm.extraCostUsd), formatUsd(warm.savingPerTurnUsd), formatPayback(warm)]
            : ["not run", "–", "–"]),
        ],
      ],
    ),
    ...entryTable(
      "The resuming request",
      entries,
      [...left("Arm"), ...right("Idle", "Pruned", "Prompt", "Hit", "Miss", "Cost")],
      ({ cold, warm }) => [...resumeRows("cold", cold), ...resumeRows("warm", warm)],
    ),
    note("The cut is in miss tokens, 1 - pruned/control. On a warm cache, pruning throws away what was paid for."),
    ...list(
      entries.flatMap(({ model, resumeAfter }) => (resumeAfter ? [`${model}: resume after ${resumeAfter}.`] : [])),
    ),
  ];
}

import { distinct } from "../group.js";
import { mean } from "../stats/sum.js";
import { formatTokens, formatUsd, left, right } from "../text/format.js";
import type { ConversationBill } from "../thread/bill.js";
import { ARM_COLUMN, armCell, armLabel } from "./arm-words.js";
import type { ArmFolds } from "./fold-tables.js";
import { fellShort } from "./judge-folds.js";
import type { Figure, ResultTable } from "./presentation.js";

const MARKERS_ASSUMED: Record<string, string> = {
  last: "The bill assumes one cache marker, on the last message of each turn. The option cacheMarkers changes that.",
  "system-and-last": "The bill assumes cache markers on the system prompt and on the last message of each turn.",
  none: "The bill assumes no cache markers, so only a provider that caches by itself reads anything back.",
  custom: "The bill places cache markers as the function in cacheMarkers says.",
  own: "The bill uses the cache markers that the agent sent.",
};

const RECOVERY_INCLUDED = "The total includes what the model spent on fetching stored facts after the last compaction.";

function billsOf({ trials }: ArmFolds): ConversationBill[] {
  return trials.flatMap(({ bill }) => bill ?? []);
}

/** A conversation that passes the window, or whose folds fell short, has put its cost off and saved nothing. */
function settledBills({ trials }: ArmFolds): ConversationBill[] {
  return trials.flatMap(({ folds, bill }) => (bill && !bill.overWindow && !folds.some(fellShort) ? [bill] : []));
}

/** The mean over the trials that kept to their window and target. Null when none did. */
export function meanBill(arm: ArmFolds): { usd: number | null; tokens: number | null } {
  const bills = settledBills(arm);
  return { usd: mean(bills.map(({ totalUsd }) => totalUsd)), tokens: mean(bills.map(({ tokens }) => tokens)) };
}

export function billFigures(arm: ArmFolds): Figure[] {
  if (billsOf(arm).length === 0) return [];
  const { usd, tokens } = meanBill(arm);
  return [
    {
      name: `${arm.arm}: whole bill (turns computed)`,
      label: armLabel(arm.arm, "Estimated total cost"),
      unit: "usd",
      value: usd,
      bill: true,
    },
    {
      name: `${arm.arm}: whole bill in tokens`,
      label: armLabel(arm.arm, "Estimated total tokens"),
      unit: "tokens",
      value: tokens,
      bill: true,
    },
  ];
}

/** A sentence to follow another, with its leading space. Empty when the scenario keeps no bill. */
export function describeBill(arm: ArmFolds): string {
  if (billsOf(arm).length === 0) return "";
  const { usd, tokens } = meanBill(arm);
  if (tokens === null) return " There is no total, because a compaction failed or left too large a context.";
  return ` Estimated total for the conversation: ${usd === null ? `${formatTokens(tokens)} tokens` : formatUsd(usd)}.`;
}

export function billTable(arms: readonly ArmFolds[]): ResultTable {
  const rows = arms
    .filter((arm) => billsOf(arm).length > 0)
    .map((arm) => {
      const bills = billsOf(arm);
      const settled = settledBills(arm);
      const { usd, tokens } = meanBill(arm);
      return [
        armCell(arm.arm),
        `${settled.length} of ${bills.length}`,
        formatTokens(mean(bills.map(({ turns }) => turns))),
        formatTokens(Math.max(...bills.map(({ largestPrompt }) => largestPrompt))),
        formatUsd(mean(settled.map(({ computedUsd }) => computedUsd))),
        formatUsd(mean(settled.map(({ summariserUsd }) => summariserUsd))),
        formatUsd(usd),
        formatTokens(tokens),
      ];
    });
  const bills = arms.flatMap(billsOf);
  return {
    title: "Estimated cost of the whole conversation",
    columns: [
      ...left(ARM_COLUMN),
      ...right(
        "Trials counted",
        "Turns",
        "Largest prompt",
        "Cost of turns",
        "Cost of summaries",
        "Total",
        "Total tokens",
      ),
    ],
    rows,
    remarks: [
      ...distinct(bills.flatMap(({ markers }) => MARKERS_ASSUMED[markers ?? ""] ?? [])),
      ...(bills.some(({ recoveryUsd }) => recoveryUsd !== undefined) ? [RECOVERY_INCLUDED] : []),
    ],
    legend:
      "The turns are not sent to the model. Their cost is estimated from the provider's cache rules, with no pause between them. A trial that missed its target size or overflowed the window is left out, because it only postponed its cost.",
  };
}

import { distinct } from "../group.js";
import { mean } from "../stats/sum.js";
import { formatTokens, formatUsd, left, right } from "../text/format.js";
import type { ConversationBill } from "../thread/bill.js";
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

const RECOVERY_INCLUDED = "The total includes what the reader spent on fetching stored facts after the last fold.";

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
    { name: `${arm.arm}: whole bill (turns computed)`, unit: "usd", value: usd, bill: true },
    { name: `${arm.arm}: whole bill in tokens`, unit: "tokens", value: tokens, bill: true },
  ];
}

/** "$0.31 in the full arm and 52,000 tokens in the incremental arm", as a sentence. */
export function describeBills(arms: readonly ArmFolds[]): string {
  const billed = arms.filter((arm) => billsOf(arm).length > 0).map((arm) => ({ name: arm.arm, ...meanBill(arm) }));
  if (billed.length === 0) return "";
  if (billed.every(({ tokens }) => tokens === null))
    return " There is no whole bill: a target or the window was missed.";
  const totals = billed.flatMap(({ name, usd, tokens }) =>
    tokens === null ? [] : `${usd === null ? `${formatTokens(tokens)} tokens` : formatUsd(usd)} in the ${name} arm`,
  );
  const missing = billed.flatMap(({ name, tokens }) =>
    tokens === null ? ` The ${name} arm has no total: a target or the window was missed.` : [],
  );
  return ` The whole conversation, its turns computed, comes to ${totals.join(" and ")}.${missing.join("")}`;
}

export function billTable(arms: readonly ArmFolds[]): ResultTable {
  const rows = arms
    .filter((arm) => billsOf(arm).length > 0)
    .map((arm) => {
      const bills = billsOf(arm);
      const settled = settledBills(arm);
      const { usd, tokens } = meanBill(arm);
      return [
        arm.arm,
        `${settled.length}/${bills.length}`,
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
    title: "The whole conversation's bill",
    columns: [
      ...left("Arm"),
      ...right("Trials billed", "Turns", "Largest prompt", "Turns (computed)", "Summariser", "Total", "Tokens"),
    ],
    rows,
    remarks: [
      ...distinct(bills.flatMap(({ markers }) => MARKERS_ASSUMED[markers ?? ""] ?? [])),
      ...(bills.some(({ recoveryUsd }) => recoveryUsd !== undefined) ? [RECOVERY_INCLUDED] : []),
    ],
    legend:
      "The turns are not sent: they are priced by the provider's cache rules, with no pause between them. A trial that missed its target or passed the window is not billed: it only put its cost off.",
  };
}

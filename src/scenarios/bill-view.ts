import { mean } from "../stats/sum.js";
import { formatTokens, formatUsd, left, right } from "../text/format.js";
import type { ConversationBill } from "./bill.js";
import type { Figure, ResultTable } from "./presentation.js";

interface BilledArm {
  arm: string;
  trials: readonly { bill?: ConversationBill }[];
}

function billsOf({ trials }: BilledArm): ConversationBill[] {
  return trials.flatMap(({ bill }) => bill ?? []);
}

/** A trial's mean. There is none once a conversation passes the window: stopping early is no saving. */
export function meanBill(arm: BilledArm): { usd: number | null; tokens: number | null } {
  const held = billsOf(arm).map((bill) => (bill.overWindow ? undefined : bill));
  return {
    usd: mean(held.map((bill) => bill?.totalUsd ?? null)),
    tokens: mean(held.map((bill) => bill?.tokens ?? null)),
  };
}

export function billFigures(arm: BilledArm): Figure[] {
  if (billsOf(arm).length === 0) return [];
  const { usd, tokens } = meanBill(arm);
  return [
    { name: `${arm.arm}: whole bill (turns computed)`, unit: "usd", value: usd, bill: true },
    { name: `${arm.arm}: whole bill in tokens`, unit: "tokens", value: tokens, bill: true },
  ];
}

/** "$0.31 in the full arm and 52,000 tokens in the incremental arm", as a sentence. */
export function describeBills(arms: readonly BilledArm[]): string {
  const bills = arms
    .filter((arm) => billsOf(arm).length > 0)
    .map((arm) => {
      const { usd, tokens } = meanBill(arm);
      if (tokens === null) return `passes the window in the ${arm.arm} arm`;
      return `comes to ${usd === null ? `${formatTokens(tokens)} tokens` : formatUsd(usd)} in the ${arm.arm} arm`;
    });
  return bills.length === 0 ? "" : ` The whole conversation, its turns computed, ${bills.join(" and ")}.`;
}

export function billTable(arms: readonly BilledArm[]): ResultTable {
  const rows = arms
    .filter((arm) => billsOf(arm).length > 0)
    .map((arm) => {
      const bills = billsOf(arm);
      const over = bills.find(({ overWindow }) => overWindow)?.overWindow;
      const { usd, tokens } = meanBill(arm);
      return [
        arm.arm,
        formatTokens(mean(bills.map(({ turns }) => turns))),
        formatTokens(Math.max(...bills.map(({ largestPrompt }) => largestPrompt))),
        formatUsd(mean(bills.map(({ computedUsd }) => computedUsd))),
        formatUsd(mean(bills.map(({ summariserUsd }) => summariserUsd))),
        ...(over ? [`over the window at turn ${over.turn}`, "–"] : [formatUsd(usd), formatTokens(tokens)]),
      ];
    });
  return {
    title: "The whole conversation's bill",
    columns: [...left("Arm"), ...right("Turns", "Largest prompt", "Turns (computed)", "Summariser", "Total", "Tokens")],
    rows,
    legend:
      "The turns and the cache rewrites are computed on a warm cache, not sent. A conversation that passes the window has no total.",
  };
}

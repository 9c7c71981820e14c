import type { AuditedFile } from "../../audit/report.js";
import type { PolicyCost, WhatIf } from "../../audit/what-if/what-if.js";
import { formatTokens, formatUsd, plural } from "../../text/format.js";
import { columns, type Section, sumOf } from "./section.js";

/** One policy over all files. Where a file's provider does not offer it, that file stays as recorded. */
function combined(policy: string, results: readonly WhatIf[]): { costUsd: number; row: string[]; fits: boolean } {
  const costs = results.flatMap(
    ({ policies }) =>
      policies.find((cost) => cost.policy === policy) ?? policies.find((cost) => cost.savedUsd === 0) ?? [],
  );
  const total = (figure: (cost: PolicyCost) => number | null): number => sumOf(costs, figure) ?? 0;
  const [costUsd, saved] = [total((cost) => cost.costUsd), total((cost) => cost.savedUsd)];
  const savedWhereCancellable = total((cost) => (cost.rereadsToCancel ? cost.savedUsd : 0));
  // What the policy loses on some files offsets what it saves on others.
  const rereads = total((cost) => cost.rereadsToCancel) * Math.min(1, saved / savedWhereCancellable);
  const fits = costs.every((cost) => cost.fitsWindow);
  const peak = costs.reduce((most, cost) => Math.max(most, cost.peakTokens), 0);
  const row = [
    policy,
    formatUsd(costUsd),
    formatUsd(saved),
    `${fits ? "" : "! "}${formatTokens(peak)}`,
    formatTokens(total((cost) => cost.folds)),
    formatUsd(total((cost) => cost.summariesUsd)),
    rereads > 0 ? formatTokens(Math.ceil(rereads)) : "",
  ];
  return { costUsd, row, fits };
}

export function whatIfSection(files: readonly AuditedFile[]): Section | undefined {
  const results = files.flatMap((file) => file.whatIf ?? []);
  if (results.length === 0) return undefined;
  const names = new Set(results.flatMap(({ policies }) => policies.map((cost) => cost.policy)));
  const policies = [...names].map((name) => combined(name, results)).sort((a, b) => a.costUsd - b.costUsd);
  const titles = ["Policy", "Cost", "Saved", "Peak context", "Folds", "Summary calls", "Re-reads to cancel"];
  const [replayed, billed] = [sumOf(results, (one) => one.replayedUsd), sumOf(results, (one) => one.billedUsd)];
  return {
    title: `What if (simulated${files.length > 1 ? `, ${plural(results.length, "transcript")}` : ""})`,
    table: { columns: columns(1, ...titles), rows: policies.map(({ row }) => row) },
    notes: [
      "This assumes that the agent would have acted the same with less context. It does not measure what is forgotten.",
      "Re-reads to cancel: how many dropped tool results the agent could fetch again before the saving is gone.",
      ...(policies.every(({ fits }) => fits)
        ? []
        : ["! is over the model's window, so that policy could not have run."]),
      `Check: as recorded and without summary calls, the replay gives ${formatUsd(replayed)} for turns billed ${formatUsd(billed)}.`,
    ],
  };
}

import type { AuditedFile } from "../../audit/report.js";
import type { PolicyCost, WhatIf } from "../../audit/what-if/what-if.js";
import { distinct } from "../../group.js";
import { formatTokens, formatUsd, plural } from "../../text/format.js";
import { columns, type Section, sumOf } from "./section.js";

interface PolicyTotal {
  name: string;
  costUsd: number;
  savedUsd: number;
  fits: boolean;
  row: string[];
}

/** One policy over all files. Where a file's provider does not offer it, that file stays as recorded. */
function combined(policy: string, results: readonly WhatIf[]): PolicyTotal {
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
    formatUsd(total((cost) => cost.rereadsUsd)),
    rereads > 0 ? formatTokens(Math.ceil(rereads)) : "",
  ];
  return { name: policy, costUsd, savedUsd: saved, row, fits };
}

/** Each policy over all files, the cheapest first. */
export function policyTotals(files: readonly AuditedFile[]): PolicyTotal[] {
  const results = files.flatMap((file) => file.whatIf ?? []);
  const names = new Set(results.flatMap(({ policies }) => policies.map((cost) => cost.policy)));
  return [...names].map((name) => combined(name, results)).sort((a, b) => a.costUsd - b.costUsd);
}

function chargeNote({ source, compactions, tokens, requests }: WhatIf["rereadCharge"]): string {
  const origin =
    source === "logged"
      ? `as logged after ${plural(compactions, "compaction")} here`
      : `a reference figure from ${compactions} compactions in public Claude Code sessions, as these logs have none to measure`;
  return `Re-reads: each added fold is charged ${formatTokens(tokens)} tokens and ${requests} requests, ${origin}. A prune is charged by its size.`;
}

function loggedFoldsNote(results: readonly WhatIf[]): string[] {
  const keeping = results.map(({ policies }) => policies.filter((cost) => cost.keepsLoggedFolds));
  const logged = sumOf(keeping, ([cost]) => cost?.folds ?? 0);
  if (!logged) return [];
  const names = distinct(keeping.flat().map(({ policy }) => `"${policy}"`)).join(" and ");
  return [
    `The ${plural(logged, "logged compaction or prune", "logged compactions and prunes")}: kept by ${names}, dropped by every other policy, which makes only its own folds.`,
  ];
}

export function whatIfSection(files: readonly AuditedFile[]): Section | undefined {
  const results = files.flatMap((file) => file.whatIf ?? []);
  const [first] = results;
  if (!first) return undefined;
  const policies = policyTotals(files);
  const titles = ["Policy", "Cost", "Saved", "Peak context", "Folds", "Summary calls", "Re-reads", "More to cancel"];
  const [replayed, billed] = [sumOf(results, (one) => one.replayedUsd), sumOf(results, (one) => one.billedUsd)];
  return {
    title: `What if (simulated${files.length > 1 ? `, ${plural(results.length, "transcript")}` : ""})`,
    table: { columns: columns(1, ...titles), rows: policies.map(({ row }) => row) },
    notes: [
      chargeNote(first.rereadCharge),
      "Beyond that, this assumes that the agent would have acted the same with less context. Wrong work is not priced.",
      ...loggedFoldsNote(results),
      "More to cancel: how many more dropped tool results the agent could fetch again before the saving is gone.",
      ...(policies.every(({ fits }) => fits)
        ? []
        : ["! is over the model's window, so that policy could not have run."]),
      `Check: as recorded and without summary calls, the replay gives ${formatUsd(replayed)} for turns billed ${formatUsd(billed)}.`,
    ],
  };
}

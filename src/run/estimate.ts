import { distinct, groupBy } from "../group.js";
import { isSimulated } from "../models/resolve.js";
import { addSpend } from "../models/spend.js";
import { promptTokens } from "../models/usage.js";
import { type Entry, hasResult } from "../results/schema.js";
import { sum } from "../stats/sum.js";
import { byCodeUnit } from "../strings.js";
import { formatTokens, formatUsd, terminalTable } from "../text/format.js";

export const ESTIMATE_FILE = "estimate.json";

interface EstimateRow {
  model: string;
  scenario: string;
  calls: number;
  inputTokens: number;
  outputTokens: number;
  costUsd: number | null;
}

export interface Estimate {
  version: 1;
  rows: EstimateRow[];
  /** Settings that can never give a verdict, and logs that would be sent. */
  warnings: string[];
}

/** What a dry run's tests would have sent to real models. */
export function estimateOf(entries: readonly Entry[]): Estimate {
  const spending = entries.filter(({ model, spend }) => spend && !isSimulated(model));
  const groups = [...groupBy(spending, ({ model, scenario }) => `${model} ${scenario}`)].sort(([a], [b]) =>
    byCodeUnit(a, b),
  );
  const rows = groups.map(([, group]) => {
    const { calls, usage, costUsd } = addSpend(group.flatMap(({ spend }) => spend ?? []));
    return {
      model: group[0].model,
      scenario: group[0].scenario,
      calls,
      inputTokens: promptTokens(usage),
      outputTokens: usage.output,
      costUsd,
    };
  });
  const warnings = spending
    .filter(hasResult)
    .flatMap(({ scenario, warnings = [] }) => warnings.map((warning) => `Warning: ${scenario}: ${warning}`));
  const logs = spending.flatMap(({ fromLogs, scenario, model }) =>
    fromLogs ? `Warning: ${scenario}: A live run sends the text of your logs to ${model}, with any secrets in it.` : [],
  );
  return { version: 1, rows, warnings: distinct([...warnings, ...logs]).sort(byCodeUnit) };
}

export function totalUsd({ rows }: Estimate): number {
  return sum(rows.map((row) => row.costUsd ?? 0));
}

export function renderEstimate(estimate: Estimate): string {
  const { rows } = estimate;
  const titles = ["model", "scenario", "calls", "input tokens", "output tokens", "cost"];
  const table = terminalTable({
    columns: titles.map((title, index) => ({ title, align: index > 1 ? "right" : "left" })),
    rows: rows.map((row) => [
      row.model,
      row.scenario,
      ...[row.calls, row.inputTokens, row.outputTokens].map(formatTokens),
      formatUsd(row.costUsd),
    ]),
  });
  const unpriced = rows.filter(({ costUsd }) => costUsd === null).length;
  const cost =
    unpriced > 0 && unpriced === rows.length
      ? "an unknown cost"
      : `${formatUsd(totalUsd(estimate))}${unpriced > 0 ? " plus the unknown costs" : ""}`;
  const tokens = formatTokens(sum(rows.map((row) => row.inputTokens + row.outputTokens)));
  return [
    "Dry run: nothing was sent. Evidence: simulated.",
    table,
    ...estimate.warnings,
    `Estimate: ${formatTokens(sum(rows.map((row) => row.calls)))} calls, ${tokens} tokens, ${cost}.`,
    "It assumes that every cache hit comes, that summaries fill half their budget, that reasoning is brief and that no question is asked twice.\n",
  ].join("\n");
}

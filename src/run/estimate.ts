import { generatorOf } from "../generators/generators.js";
import { distinct, groupBy } from "../group.js";
import type { ModelConfig } from "../models/config.js";
import { ratesFor } from "../models/prices.js";
import { type ReasoningLevel, supportedLevel } from "../models/profile.js";
import { isSimulated, resolveProfile } from "../models/resolve.js";
import { addSpend } from "../models/spend.js";
import { thinkingRoomAt } from "../models/thinking.js";
import { promptTokens } from "../models/usage.js";
import { type Entry, hasResult } from "../results/schema.js";
import { sum } from "../stats/sum.js";
import { byCodeUnit } from "../strings.js";
import { formatTokens, formatUsd, terminalTable } from "../text/format.js";

export const ESTIMATE_FILE = "estimate.json";
/** Opens a dry run's lines of progress. */
export const ESTIMATING = "Estimating: ";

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
  /** What the budget holds back for the thinking of one call. The last call needs that much to spare. */
  thinkingReserveUsd?: number;
}

interface EstimateSettings {
  config?: ModelConfig;
  reasoning?: ReasoningLevel;
}

function thinkingReserveOf(entry: Entry, { config, reasoning = "low" }: EstimateSettings): number {
  if (!hasResult(entry) || !generatorOf(entry.generator)?.addsThinkingRoom) return 0;
  const reserves = [entry.model, entry.summaryModel ?? entry.model].map((id) => {
    const profile = resolveProfile(id, config);
    const tokens = Math.min(thinkingRoomAt(supportedLevel(profile, reasoning), profile), profile.maxOutput);
    return profile.prices ? tokens * ratesFor(profile.prices, 0).output : 0;
  });
  return Math.max(...reserves);
}

/** What a dry run's tests would have sent to real models. */
export function estimateOf(entries: readonly Entry[], settings: EstimateSettings = {}): Estimate {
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
  const thinkingReserveUsd = Math.max(0, ...spending.map((entry) => thinkingReserveOf(entry, settings)));
  const logs = spending.flatMap(({ fromLogs, scenario, model }) =>
    fromLogs ? `Warning: ${scenario}: A live run sends the text of your logs to ${model}, with any secrets in it.` : [],
  );
  return { version: 1, rows, thinkingReserveUsd, warnings: distinct([...warnings, ...logs]).sort(byCodeUnit) };
}

export function totalUsd({ rows }: Estimate): number {
  return sum(rows.map((row) => row.costUsd ?? 0));
}

/** The least `BUDGET_USD` with which the run gets to its end. */
export function neededUsd(estimate: Estimate): number {
  return totalUsd(estimate) + (estimate.thinkingReserveUsd ?? 0);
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
    "It assumes that every cache hit comes, that summaries fill half their budget and that no question is asked twice.",
    "For each call it counts 200 tokens of thinking at REASONING=low, 1,000 at medium and 4,000 above that, but none under an older generator. SIM_THINKING sets another figure.\n",
  ].join("\n");
}

import type { EntryOf } from "../../results/schema.js";
import { type Block, type Cell, details, left, list, note, right, table } from "../../scenarios/blocks.js";
import { FOLD_LEGEND, formatTime, inputOf } from "../../scenarios/fold-tables.js";
import type { StrategyRow } from "../../scenarios/strategies/result.js";
import { formatRate } from "../../stats/rate.js";
import { formatTokens, formatUsd, oneLine, plural } from "../../text/format.js";
import { repeatsSimulation } from "./entry-table.js";

type StrategiesEntry = EntryOf<"strategies">;

export function strategiesLabel({ transcript, model, summaryModel, evidence }: StrategiesEntry): string {
  return `${transcript.name} · ${model}${summaryModel ? `, summaries by ${summaryModel}` : ""} · ${evidence}`;
}

function survivalCell({ strategy, retention, outcomes, fold }: StrategyRow, label: string): Cell {
  const text = retention ? formatRate(retention) : "n/a";
  if (outcomes.length === 0) return text;
  return { text, drill: { title: `${strategy} · ${label}`, outcomes, foldsOf: () => [fold] } };
}

function remarksOn(rows: readonly StrategyRow[]): string[] {
  const across = (what: string, of: (row: StrategyRow) => string | number | null): string[] => {
    const parts = rows.filter(of).map((row) => `${row.strategy} ${of(row)}`);
    return parts.length > 0 ? [`${what}: ${parts.join(", ")}.`] : [];
  };
  return [
    ...rows.flatMap(({ strategy, fold }) => (fold.error ? [`${strategy}: ${oneLine(fold.error, 300)}`] : [])),
    ...across("Warming the cache, billed apart", ({ warming }) => warming && formatUsd(warming.costUsd)),
    ...across("Reasoning blocks dropped", ({ fold }) => fold.reasoningDropped),
  ];
}

export function strategyTable(entry: StrategiesEntry, rows: readonly StrategyRow[] = entry.strategies): Block[] {
  const { transcript, window } = entry;
  const label = strategiesLabel(entry);
  const size = `${plural(transcript.messages, "message")}, an estimated ${formatTokens(transcript.tokens)} tokens with the probes`;
  const figures = right("Calls", "Input", "Cached", "Output", "Time", "Cost", "Summary", "Context after", "Survival");
  return [
    ...table(
      `${label} · ${transcript.sample ? "a synthetic sample of " : ""}${size}, window ${formatTokens(window)}`,
      [...left("Strategy"), ...figures, ...left("Outcome")],
      rows.map((row) => {
        const { calls, usage, cacheReported, seconds } = row.fold.summariser;
        return [
          row.strategy,
          ...[calls, inputOf(row.fold), cacheReported ? usage.cacheRead : null, usage.output].map(formatTokens),
          formatTime(seconds),
          formatUsd(row.fold.costUsd),
          formatTokens(row.summaryTokens),
          formatTokens(row.fold.tokensAfter),
          survivalCell(row, label),
          row.fold.outcome,
        ];
      }),
    ),
    ...list(remarksOn(rows)),
  ];
}

export function summaryBlock({ fold }: StrategyRow): Block {
  return fold.summary.trim() ? { type: "code", language: "text", text: fold.summary } : note("It wrote no summary.");
}

export function strategiesBlocks(entries: readonly StrategiesEntry[]): Block[] {
  return [
    ...entries.flatMap((entry) =>
      repeatsSimulation(entry, entries)
        ? [details(strategiesLabel(entry), strategyTable(entry))]
        : strategyTable(entry),
    ),
    note(`One trial does not rank survival. Input includes cached tokens. ${FOLD_LEGEND}`),
  ];
}

import type { Figure } from "../../presentation/presentation.js";
import type { ScenarioView } from "../../presentation/view.js";
import { countOf } from "../../stats/rate.js";
import { formatPercent, formatTokens, formatUsd, left, plural, right } from "../../text/format.js";
import type { InContextCacheResult, ShapeRow } from "./result.js";

function flagsOf({ stop, toolCalls, hasHeading, reasoningDropped, controlRatio, attempts }: ShapeRow): string {
  return [
    stop !== null && stop !== "end" && `stop: ${stop}`,
    toolCalls > 0 && plural(toolCalls, "tool call"),
    hasHeading === false && "no heading",
    reasoningDropped > 0 && `${plural(reasoningDropped, "reasoning block")} dropped`,
    controlRatio !== null && `control read ${formatPercent(controlRatio)}`,
    attempts > 1 && plural(attempts, "attempt"),
  ]
    .filter(Boolean)
    .join(", ");
}

function shapeCells(row: ShapeRow): string[] {
  if (row.unsupported) return [row.shape, "unsupported", "–", "–", "–", "–", ""];
  const read = row.ratio === null ? null : (row.usage?.cacheRead ?? null);
  const figures = [formatTokens(row.firstPromptTokens), formatTokens(read), formatPercent(row.ratio)];
  return [row.shape, row.verdict, ...figures, formatUsd(row.costUsd), flagsOf(row)];
}

function surplusRemark({ shape, usage, firstPromptTokens }: ShapeRow): string[] {
  if (!usage || firstPromptTokens === null || usage.cacheRead <= firstPromptTokens) return [];
  return [
    `The ${shape} shape read ${formatTokens(usage.cacheRead)} cached tokens after a first prompt of ${formatTokens(firstPromptTokens)}, because the server also caches the reply that it wrote. The ratio stops at 100%.`,
  ];
}

function sent({ shapes }: InContextCacheResult): ShapeRow[] {
  return shapes.filter(({ unsupported }) => !unsupported);
}

function finding(result: InContextCacheResult): string {
  const rows = sent(result);
  if (rows.every(({ ratio }) => ratio === null)) return result.reason;
  const read = rows.map(({ shape, ratio }) => `${formatPercent(ratio)} in the ${shape} shape`);
  const { hits, total } = countOf(rows, ({ verdict }) => verdict !== "pass");
  const failed = hits > 0 ? `; ${hits} of ${plural(total, "shape")} did not pass` : "";
  return `The compaction request's cache ratio is ${read.join(", ")}${failed}.`;
}

export const inContextCacheView: ScenarioView<InContextCacheResult> = {
  question: "does the compaction request read the cache?",
  finding,
  tables: ({ passRatio, history, reasoning, shapes }) => [
    {
      title: `The compaction request, ${formatPercent(passRatio)} needed, ${history} history, reasoning ${reasoning}`,
      columns: [...left("Shape", "Verdict"), ...right("First prompt", "Cached", "Ratio", "Cost"), ...left("Flags")],
      rows: shapes.map(shapeCells),
      remarks: shapes.flatMap(surplusRemark),
      legend: "The ratio is the tokens that the compaction request read from the cache, over the whole first prompt.",
    },
  ],
  figures: (result) =>
    sent(result).flatMap(({ shape, ratio, costUsd }): Figure[] => [
      { name: `${shape}: cache ratio`, unit: "share", value: ratio },
      { name: `${shape}: cost`, unit: "usd", value: costUsd },
    ]),
  summaries: ({ shapes }) => shapes.map(({ shape, reply }) => ({ label: shape, text: reply })),
  charts: ({ shapes }) => [
    {
      type: "bars",
      title: "Cache ratio by request shape",
      axis: "Read from the cache",
      unit: "share",
      bars: shapes.map(({ shape, ratio }) => ({ name: shape, value: ratio })),
    },
  ],
};

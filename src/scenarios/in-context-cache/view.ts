import type { Figure } from "../../presentation/presentation.js";
import type { ScenarioView } from "../../presentation/view.js";
import { countOf } from "../../stats/rate.js";
import { formatPercent, formatTokens, formatUsd, left, listed, plural, right } from "../../text/format.js";
import type { InContextCacheResult, ShapeRow } from "./result.js";

function flagsOf({ stop, toolCalls, hasHeading, reasoningDropped, controlRatio, attempts }: ShapeRow): string {
  return [
    stop !== null && stop !== "end" && `stop: ${stop}`,
    toolCalls > 0 && plural(toolCalls, "tool call"),
    hasHeading === false && "no heading",
    reasoningDropped > 0 && `${plural(reasoningDropped, "reasoning block")} dropped`,
    controlRatio !== null && `a plain follow-up read ${formatPercent(controlRatio)}`,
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
    `The ${shape} shape read ${formatTokens(usage.cacheRead)} cached tokens after a first prompt of ${formatTokens(firstPromptTokens)}, because the server also caches the reply that it wrote. The share stops at 100%.`,
  ];
}

function sent({ shapes }: InContextCacheResult): ShapeRow[] {
  return shapes.filter(({ unsupported }) => !unsupported);
}

const SENT_AS: Partial<Record<ShapeRow["shape"], string>> = {
  user: "as a user message",
  system: "as a system message",
};

function finding(result: InContextCacheResult): string {
  const rows = sent(result);
  if (rows.every(({ ratio }) => ratio === null)) return result.reason;
  const read = rows.map(({ shape, ratio }) => {
    const share = ratio === null ? "an unknown share" : formatPercent(ratio);
    return rows.length > 1 ? `${share} when sent ${SENT_AS[shape] ?? `in the ${shape} shape`}` : share;
  });
  const share = `The share of the conversation that it reads from the cache is ${listed(read)}.`;
  if (rows.every(({ verdict }) => verdict === "pass"))
    return rows.length > 1 ? `Yes. ${share}` : `Yes, it reads ${read[0]} of the conversation from the cache.`;
  const { hits, total } = countOf(rows, ({ verdict }) => verdict !== "pass");
  return total > 1 ? `${share} ${hits} of the ${total} ways to send it did not pass.` : result.reason;
}

export const inContextCacheView: ScenarioView<InContextCacheResult> = {
  question: "does the compaction request read the cache?",
  finding,
  tables: ({ passRatio, history, reasoning, shapes }) => [
    {
      title: `The compaction request, ${formatPercent(passRatio)} needed, ${history} history, reasoning ${reasoning}`,
      columns: [
        ...left("Shape", "Verdict"),
        ...right("Prompt tokens", "Cached tokens", "Share cached", "Cost"),
        ...left("Remarks"),
      ],
      rows: shapes.map(shapeCells),
      remarks: shapes.flatMap(surplusRemark),
      legend:
        "The prompt is that of the turn before the compaction. The share says how much of that prompt the compaction request read from the cache.",
    },
  ],
  figures: (result) =>
    sent(result).flatMap(({ shape, ratio, costUsd }): Figure[] => [
      { name: `${shape}: cache ratio`, label: `Read from the cache, ${shape} shape`, unit: "share", value: ratio },
      { name: `${shape}: cost`, label: `Cost, ${shape} shape`, unit: "usd", value: costUsd },
    ]),
  summaries: ({ shapes }) => shapes.map(({ shape, reply }) => ({ label: shape, text: reply })),
  charts: ({ shapes }) => [
    {
      type: "bars",
      title: "Share read from the cache, by the shape of the request",
      axis: "Read from the cache",
      unit: "share",
      bars: shapes.map(({ shape, ratio }) => ({ name: shape, value: ratio })),
    },
  ],
};

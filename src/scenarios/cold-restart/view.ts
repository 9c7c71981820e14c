import type { ResultChart, ResultTable } from "../../presentation/presentation.js";
import type { ScenarioView } from "../../presentation/view.js";
import { formatPercent, formatSeconds, formatTokens, formatUsd, left, plural, right } from "../../text/format.js";
import type { ColdRestartResult, Resume, ResumedPair } from "./result.js";

type Warm = NonNullable<ColdRestartResult["warm"]>;

function resumesOf(result: ColdRestartResult): { name: string; resume: Resume; pair: ResumedPair }[] {
  return (["cold", "warm"] as const).flatMap((cache) => {
    const pair = result[cache];
    return pair
      ? (["control", "pruned"] as const).map((arm) => ({
          name: `${cache}, ${arm === "pruned" ? "pruned" : "not pruned"}`,
          resume: pair[arm],
          pair,
        }))
      : [];
  });
}

function formatPayback({ paybackTurns, extraCostUsd, savingPerTurnUsd }: Warm): string {
  if (paybackTurns === null) return extraCostUsd === null || savingPerTurnUsd === null ? "unknown" : "never";
  return paybackTurns <= 0 ? "at once" : `after ${plural(Math.ceil(paybackTurns), "turn")}`;
}

function describePayback(warm: Warm | null): string {
  if (!warm || warm.extraCostUsd === null || warm.savingPerTurnUsd === null) return "";
  const payback = warm.paybackTurns === null ? "never pays for itself" : `pays for itself ${formatPayback(warm)}`;
  return ` While the cache is still warm, pruning ${payback}.`;
}

function finding({ cold, warm, reason, verdict, threshold }: ColdRestartResult): string {
  // A saving means nothing if the cache was not cold, and only the reason says so.
  if (!cold || cold.cut === null || verdict === "inconclusive") return reason;
  const [after, before] = [cold.pruned.missTokens, cold.control.missTokens].map(formatTokens);
  const short = cold.cut < threshold ? ` The test needs ${formatPercent(threshold)}.` : "";
  const answer =
    cold.cut > 0
      ? `${short ? "Only" : "Yes,"} by ${formatPercent(cold.cut)}: ${after} uncached tokens, down from ${before}.${short}`
      : `No: ${after} uncached tokens with pruning, and ${before} without.`;
  return answer + describePayback(warm);
}

function tables(result: ColdRestartResult): ResultTable[] {
  const { cold, warm, threshold, resumeAfter } = result;
  const payback = warm
    ? [formatUsd(warm.extraCostUsd), formatUsd(warm.savingPerTurnUsd), formatPayback(warm)]
    : ["not run", "–", "–"];
  return [
    {
      title: "What pruning saves",
      columns: right("Saved when cold", "Needed", "Extra cost when warm", "Saved each later turn", "Pays back"),
      rows: [[cold ? formatPercent(cold.cut) : "not run", formatPercent(threshold), ...payback]],
      remarks: resumeAfter ? [`Resume after ${resumeAfter}.`] : [],
      legend:
        "The saving is a share of the uncached tokens. While the cache is warm, pruning costs extra, because it throws away tokens that are already paid for.",
    },
    {
      title: "The first request after the restart",
      columns: [...left("Restart"), ...right("Idle", "Results pruned", "Prompt tokens", "Cached", "Uncached", "Cost")],
      rows: resumesOf(result).map(({ name, resume }) => [
        name,
        formatSeconds(resume.idleSeconds),
        ...[resume.resultsPruned, resume.promptTokens, resume.hitTokens, resume.missTokens].map(formatTokens),
        formatUsd(resume.costUsd),
      ]),
    },
  ];
}

function paybackChart(warm: Warm | null): ResultChart[] {
  if (!warm || warm.extraCostUsd === null || warm.savingPerTurnUsd === null) return [];
  const { extraCostUsd, savingPerTurnUsd } = warm;
  const even = Math.max(0, warm.paybackTurns ?? 0);
  const points = [0, even, Math.ceil(Math.max(4, even * 1.5))].map((x) => ({
    x,
    y: extraCostUsd - savingPerTurnUsd * x,
  }));
  return [
    {
      type: "lines",
      title: "When pruning a warm cache pays back",
      along: "Later turns",
      axis: "Extra cost so far",
      unit: "usd",
      lines: [{ name: formatPayback(warm), points }],
    },
  ];
}

export const coldRestartView: ScenarioView<ColdRestartResult> = {
  question: "does pruning make a cold restart cheaper?",
  finding,
  tables,
  figures: ({ cold, warm }) => [
    {
      name: "cold: cut in miss tokens",
      label: "Uncached tokens saved on a cold restart",
      unit: "share",
      value: cold?.cut ?? null,
    },
    {
      name: "cold: cost of the pruned resume",
      label: "Cost of a cold restart",
      unit: "usd",
      value: cold?.pruned.costUsd ?? null,
    },
    {
      name: "warm: cost of the pruned resume",
      label: "Cost of a warm restart",
      unit: "usd",
      value: warm?.pruned.costUsd ?? null,
    },
  ],
  charts: (result) => [
    {
      type: "bars",
      title: "Tokens not read from the cache on resuming",
      // As a share, so that a small recording and a full-size simulation fit one axis.
      axis: "Share of the unpruned prompt",
      unit: "share",
      bars: resumesOf(result).map(({ name, resume: { missTokens }, pair }) => ({
        name,
        value: missTokens === null ? null : missTokens / pair.control.promptTokens,
      })),
    },
    ...paybackChart(result.warm),
  ],
};

import type { ResultChart, ResultTable } from "../../presentation/presentation.js";
import type { ScenarioView } from "../../presentation/view.js";
import { formatPercent, formatSeconds, formatTokens, formatUsd, left, plural, right } from "../../text/format.js";
import type { ColdRestartResult, Resume, ResumedPair } from "./result.js";

type Warm = NonNullable<ColdRestartResult["warm"]>;

function resumesOf(result: ColdRestartResult): { name: string; resume: Resume; pair: ResumedPair }[] {
  return (["cold", "warm"] as const).flatMap((cache) => {
    const pair = result[cache];
    return pair
      ? (["control", "pruned"] as const).map((arm) => ({ name: `${cache} ${arm}`, resume: pair[arm], pair }))
      : [];
  });
}

function formatPayback({ paybackTurns, extraCostUsd, savingPerTurnUsd }: Warm): string {
  if (paybackTurns === null) return extraCostUsd === null || savingPerTurnUsd === null ? "unknown" : "never";
  return paybackTurns <= 0 ? "at once" : `after ${plural(Math.ceil(paybackTurns), "turn")}`;
}

function finding({ cold, warm, reason }: ColdRestartResult): string {
  if (!cold || cold.cut === null) return reason;
  const misses = `${formatTokens(cold.pruned.missTokens)} uncached tokens against ${formatTokens(cold.control.missTokens)}`;
  const priced = warm && warm.extraCostUsd !== null && warm.savingPerTurnUsd !== null;
  const payback = priced
    ? `; on a warm cache it ${warm.paybackTurns === null ? "never pays back" : `pays back ${formatPayback(warm)}`}`
    : "";
  return `Pruning cuts a cold resume by ${formatPercent(cold.cut)}, ${misses}${payback}.`;
}

function tables(result: ColdRestartResult): ResultTable[] {
  const { cold, warm, threshold, resumeAfter } = result;
  const payback = warm
    ? [formatUsd(warm.extraCostUsd), formatUsd(warm.savingPerTurnUsd), formatPayback(warm)]
    : ["not run", "–", "–"];
  return [
    {
      title: "What pruning saves",
      columns: right("Cold cut", "Needed", "Warm extra cost", "Saving a turn", "Pays back"),
      rows: [[cold ? formatPercent(cold.cut) : "not run", formatPercent(threshold), ...payback]],
      remarks: resumeAfter ? [`Resume after ${resumeAfter}.`] : [],
      legend: "The cut is in miss tokens, 1 - pruned/control. On a warm cache, pruning throws away what was paid for.",
    },
    {
      title: "The resuming request",
      columns: [...left("Arm"), ...right("Idle", "Pruned", "Prompt", "Hit", "Miss", "Cost")],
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
  question: "does pruning make a cold resume cheaper?",
  finding,
  tables,
  figures: ({ cold, warm }) => [
    { name: "cold: cut in miss tokens", unit: "share", value: cold?.cut ?? null },
    { name: "cold: cost of the pruned resume", unit: "usd", value: cold?.pruned.costUsd ?? null },
    { name: "warm: cost of the pruned resume", unit: "usd", value: warm?.pruned.costUsd ?? null },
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

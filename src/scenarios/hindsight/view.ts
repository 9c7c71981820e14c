import { rateFigure } from "../../presentation/fold-figures.js";
import type { ResultTable } from "../../presentation/presentation.js";
import { describeRecovery, recoveryFigures, recoveryTables } from "../../presentation/recovery-view.js";
import { drillCell, lossTable } from "../../presentation/survival-tables.js";
import type { ScenarioView } from "../../presentation/view.js";
import { VALUE_KINDS } from "../../probes/mining/values.js";
import { type ProbeOutcome, retentionOf } from "../../probes/outcome.js";
import { describeRate, formatCount, formatRange } from "../../stats/rate.js";
import { formatTokens, formatUsd, left, oneLine, plural, right } from "../../text/format.js";
import { shareOfNeeded, underCeiling } from "./ceiling.js";
import type { HindsightResult, NeededValue, ScoredCut } from "./result.js";
import { probeId } from "./script.js";
import { costOfFold, describeCeiling, sizeOf, survivalOf } from "./survival.js";

const MOST_GONE = 10;
const LEGEND =
  "A needed value stood only in the older history, and the real agent went on to write it without fetching it again. " +
  "Available means that the value was kept, stored or at least shown to the summariser. Present means that it stands in the compacted context. " +
  "A bare list of values scores high on both, so read them beside the size. " +
  "Recalled means that a model put the value back into a line where it was blanked out. A line counts only if the model filled it from the full history and did not guess it without. " +
  "Values that still stand word for word in the latest messages are counted apart. The ranges take each log as one sample.";

/** Without the tail, a compactor that keeps many values word for word would seem to keep the fewest. */
function describeRecall(outcomes: readonly ProbeOutcome[]): string[] {
  const [folded, tail] = [retentionOf(outcomes), retentionOf(outcomes, "tail")];
  return [
    folded.total > 0 && `After compaction, the model recalled ${describeRate(folded, "needed value")}.`,
    tail.total > 0 && `It recalled ${formatCount(tail)} that still stood word for word in the latest messages.`,
  ].filter((sentence) => sentence !== false);
}

function finding(result: HindsightResult): string {
  const { cuts, logs, outcomes, reason } = result;
  if (cuts.length === 0) return reason;
  const sample = `This is from ${plural(cuts.length, "compaction")} in ${plural(logs, "log")}.`;
  const recall = describeRecall(outcomes).join(" ") + describeRecovery(outcomes);
  return `${recall}\n${describeCeiling(result)}\n${sample}`.trim();
}

function mainTables(result: HindsightResult): ResultTable[] {
  const { cuts, ceiling, present, outcomes } = result;
  const [arm] = survivalOf(result).arms;
  const rates = [
    ["Available", ceiling, []],
    ["Present", present, []],
    ["Recalled", retentionOf(outcomes), outcomes],
    ["Recalled from the latest messages", retentionOf(outcomes, "tail"), outcomes],
  ] as const;
  const sizes = [sizeOf(cuts, "tokensBefore"), sizeOf(cuts, "tokensAfter")].map(formatTokens);
  return [
    {
      title: "Values that the agent went on to need",
      columns: [...left("Values"), ...right("Count", "95% range")],
      rows: rates.flatMap(([name, rate, asked]) =>
        arm && rate?.total
          ? [[name, drillCell(formatCount(rate), "Blanked lines", arm, asked), formatRange(rate)]]
          : [],
      ),
      legend: LEGEND,
    },
    {
      title: "Size and cost of a compaction",
      columns: right("Compactions", "Median tokens before", "Median tokens after", "Mean cost"),
      rows: cuts.length > 0 ? [[cuts.length, ...sizes, formatUsd(costOfFold(cuts))]] : [],
    },
  ];
}

function kindTable({ cuts, present, outcomes }: HindsightResult): ResultTable {
  const groups: [string, (value: NeededValue) => boolean][] = [
    ["said", ({ origin }) => origin === "said"],
    ["only in tool traffic", ({ origin }) => origin === "tool"],
    ...VALUE_KINDS.map((name): (typeof groups)[number] => [name, ({ kind }) => kind === name]),
  ];
  const askedAbout = (counts: (value: NeededValue) => boolean): ProbeOutcome[] => {
    const ids = new Set(
      cuts.flatMap((cut) => cut.needed.filter(counts).map(({ value }) => `${cut.trial} ${probeId(cut, value)}`)),
    );
    return outcomes.filter(({ trial, probe }) => ids.has(`${trial} ${probe}`));
  };
  const rows = groups.flatMap(([name, counts]) => {
    const ceiling = shareOfNeeded(cuts, underCeiling, counts);
    const standing = present && shareOfNeeded(cuts, ({ fate }) => fate === "kept", counts);
    const asked = askedAbout(counts);
    const rates = [ceiling, standing, retentionOf(asked), retentionOf(asked, "tail")];
    return ceiling.total > 0 ? [[name, ...rates.map(formatCount)]] : [];
  });
  const title = `By origin and kind, in ${formatTokens(sizeOf(cuts, "tokensAfter"))} tokens`;
  return {
    title,
    columns: [...left("Values"), ...right("Available", "Present", "Recalled", "Recalled from the latest messages")],
    rows,
    layout: "own",
  };
}

function goneTable(cuts: readonly ScoredCut[]): ResultTable {
  const gone = cuts.flatMap((cut) =>
    cut.needed.filter(({ fate }) => fate === "gone").map((value, place) => ({ cut, place, ...value })),
  );
  // One cut can lose dozens, so the rows go round the cuts.
  gone.sort((a, b) => a.place - b.place);
  return {
    title: "Neither kept nor shown to a summariser",
    columns: [...left("Value", "Kind", "Compacted at"), ...right("Needed at line")],
    rows: gone
      .slice(0, MOST_GONE)
      .map(({ cut, value, kind, line }) => [oneLine(value, 48), kind, `${cut.log}:${cut.line}`, `${line}`]),
    remarks: gone.length > MOST_GONE ? [`These are ${MOST_GONE} of ${gone.length}. report.json has them all.`] : [],
    layout: "own",
  };
}

function cutTable(cuts: readonly ScoredCut[]): ResultTable {
  return {
    title: "Each compaction",
    columns: [...left("Compacted at", "Outcome"), ...right("Turn", "Needed", "Gone", "Tokens before", "After")],
    rows: cuts.map(({ log, line, turn, fold, needed }) => [
      `${log}:${line}`,
      fold.outcome,
      turn,
      needed.length,
      needed.filter(({ fate }) => fate === "gone").length,
      fold.tokensBefore,
      fold.tokensAfter,
    ]),
    layout: "appendix",
  };
}

export const hindsightView: ScenarioView<HindsightResult> = {
  question: "does the compactor keep what a real agent went on to need?",
  finding,
  tables: (result) => [
    ...mainTables(result),
    kindTable(result),
    goneTable(result.cuts),
    ...(result.outcomes.length > 0
      ? survivalOf(result).arms.flatMap((arm) => [...recoveryTables([arm]), lossTable(arm)])
      : []),
    cutTable(result.cuts),
  ],
  figures: ({ cuts, ceiling, present, retention, outcomes }) => [
    ...rateFigure("filled in", retention, "Needed values recalled"),
    ...rateFigure(
      "filled in from the tail",
      retentionOf(outcomes, "tail"),
      "Needed values recalled from the latest messages",
    ),
    ...recoveryFigures({ arm: "reader", outcomes }),
    ...rateFigure("ceiling", ceiling, "Needed values kept or shown to the summariser"),
    ...rateFigure("present", present, "Needed values in the compacted context"),
    { name: "context after", label: "Tokens after a compaction", unit: "tokens", value: sizeOf(cuts, "tokensAfter") },
    { name: "cost of a fold", label: "Cost of a compaction", unit: "usd", value: costOfFold(cuts) },
  ],
  summaries: ({ cuts }) => cuts.map(({ log, turn, fold }) => ({ label: `${log}, turn ${turn}`, text: fold.summary })),
  survival: survivalOf,
};

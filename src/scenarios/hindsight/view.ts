import { rateFigure } from "../../presentation/fold-figures.js";
import type { ResultTable } from "../../presentation/presentation.js";
import { describeRecovery, recoveryFigures, recoveryTables } from "../../presentation/recovery-view.js";
import { drillCell, lossTable } from "../../presentation/survival-tables.js";
import type { ScenarioView } from "../../presentation/view.js";
import { VALUE_KINDS } from "../../probes/mining/values.js";
import { isScored, type ProbeOutcome, retentionOf } from "../../probes/outcome.js";
import { formatRate } from "../../stats/rate.js";
import { formatTokens, formatUsd, left, oneLine, plural, right } from "../../text/format.js";
import { shareOfNeeded, underCeiling } from "./ceiling.js";
import type { HindsightResult, NeededValue, ScoredCut } from "./result.js";
import { probeId } from "./script.js";
import { costOfFold, describeCeiling, sizeOf, survivalOf } from "./survival.js";

const MOST_GONE = 10;
const LEGEND =
  "Needed: values that stood only in the older history, and that the real agent then wrote without fetching them again. " +
  "Ceiling: kept, stored, or at least shown to the summariser. Present: standing in the result. Neither is memory, and a bare list scores high on both, " +
  "so read them beside the size. Filled in: a reader put the value back into a line where it was blanked, counting only lines that it " +
  "filled from the full history and did not guess without one. Lines still verbatim in the tail are counted apart. " +
  "Ranges are 95% intervals, with the log as the unit.";

/** Without the tail, a compactor that keeps many values word for word would seem to keep the fewest. */
function filledIn(outcomes: readonly ProbeOutcome[]): string {
  const [folded, tail] = [retentionOf(outcomes), retentionOf(outcomes, "tail")];
  if (tail.total === 0) return formatRate(folded);
  const inTail = `${formatRate(tail)} in the tail`;
  return folded.total === 0 ? inTail : `${formatRate(folded)} through the fold and ${inTail}`;
}

function finding(result: HindsightResult): string {
  const { cuts, logs, outcomes, reason } = result;
  if (cuts.length === 0) return reason;
  const reader = outcomes.some(isScored)
    ? ` A reader filled in ${filledIn(outcomes)}.${describeRecovery(outcomes)}`
    : "";
  return `At ${plural(cuts.length, "cut")} of ${plural(logs, "log")}: ${describeCeiling(result)}.${reader}`;
}

function mainTable(result: HindsightResult): ResultTable {
  const { cuts, ceiling, present, outcomes } = result;
  const [arm] = survivalOf(result).arms;
  const filled = arm && drillCell(filledIn(outcomes), "Blanked lines", arm, outcomes);
  const sizes = [sizeOf(cuts, "tokensBefore"), sizeOf(cuts, "tokensAfter")].map(formatTokens);
  return {
    title: "Values that the agent went on to need",
    columns: right("Cuts", "Ceiling", "Present", "Filled in", "Tokens before", "After", "Cost a fold"),
    rows:
      cuts.length > 0
        ? [
            [
              cuts.length,
              formatRate(ceiling),
              formatRate(present),
              filled ?? "n/a",
              ...sizes,
              formatUsd(costOfFold(cuts)),
            ],
          ]
        : [],
    legend: LEGEND,
  };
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
    return ceiling.total > 0 ? [[name, formatRate(ceiling), formatRate(standing), filledIn(askedAbout(counts))]] : [];
  });
  const title = `By origin and kind, in ${formatTokens(sizeOf(cuts, "tokensAfter"))} tokens`;
  return { title, columns: [...left("Values"), ...right("Ceiling", "Present", "Filled in")], rows, layout: "own" };
}

function goneTable(cuts: readonly ScoredCut[]): ResultTable {
  const gone = cuts.flatMap((cut) =>
    cut.needed.filter(({ fate }) => fate === "gone").map((value, place) => ({ cut, place, ...value })),
  );
  // One cut can lose dozens, so the rows go round the cuts.
  gone.sort((a, b) => a.place - b.place);
  return {
    title: "Neither kept nor shown to a summariser",
    columns: [...left("Value", "Kind", "Cut at"), ...right("Needed at line")],
    rows: gone
      .slice(0, MOST_GONE)
      .map(({ cut, value, kind, line }) => [oneLine(value, 48), kind, `${cut.log}:${cut.line}`, `${line}`]),
    remarks: gone.length > MOST_GONE ? [`These are ${MOST_GONE} of ${gone.length}. report.json has them all.`] : [],
    layout: "own",
  };
}

function cutTable(cuts: readonly ScoredCut[]): ResultTable {
  return {
    title: "Cuts",
    columns: [...left("Cut at", "Fold"), ...right("Turn", "Needed", "Gone", "Tokens before", "After")],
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
    mainTable(result),
    kindTable(result),
    goneTable(result.cuts),
    ...(result.outcomes.length > 0
      ? survivalOf(result).arms.flatMap((arm) => [...recoveryTables([arm]), lossTable(arm)])
      : []),
    cutTable(result.cuts),
  ],
  figures: ({ cuts, ceiling, present, retention, outcomes }) => [
    ...rateFigure("filled in", retention),
    ...rateFigure("filled in from the tail", retentionOf(outcomes, "tail")),
    ...recoveryFigures({ arm: "reader", outcomes }),
    ...rateFigure("ceiling", ceiling),
    ...rateFigure("present", present),
    { name: "context after", unit: "tokens", value: sizeOf(cuts, "tokensAfter") },
    { name: "cost of a fold", unit: "usd", value: costOfFold(cuts) },
  ],
  summaries: ({ cuts }) => cuts.map(({ log, turn, fold }) => ({ label: `${log}, turn ${turn}`, text: fold.summary })),
  survival: survivalOf,
};

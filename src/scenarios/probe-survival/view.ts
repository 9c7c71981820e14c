import { groupBy } from "../../group.js";
import { billFigures, billTable, describeBills } from "../../presentation/bill-view.js";
import { describeCosts, foldCharts, foldFigures, rateFigure } from "../../presentation/fold-figures.js";
import { finalContext, foldsOf, foldTable, perTrial } from "../../presentation/fold-tables.js";
import type { ResultTable } from "../../presentation/presentation.js";
import { describeRecovery, recoveryFigures, recoveryTables } from "../../presentation/recovery-view.js";
import { classGrid, drillCell, isLost, lossTable } from "../../presentation/survival-tables.js";
import type { ScenarioView } from "../../presentation/view.js";
import { atLastFold, inRetention } from "../../probes/outcome.js";
import { formatRate } from "../../stats/rate.js";
import { formatTokens, formatUsd, left, plural, right } from "../../text/format.js";
import type { ProbeSurvivalResult, SurvivalArm } from "./result.js";

const CLASSES_NAMED = 3;

function mostLost(arms: readonly SurvivalArm[]): string {
  const lost = arms.flatMap(({ outcomes }) => atLastFold(outcomes)).filter((it) => inRetention(it) && isLost(it));
  const classes = [...groupBy(lost, (outcome) => outcome.class)].sort(([, a], [, b]) => b.length - a.length);
  const named = classes.slice(0, CLASSES_NAMED).map(([name, { length }]) => `${length} ${name}`);
  const more =
    classes.length > CLASSES_NAMED
      ? ` and ${plural(classes.length - CLASSES_NAMED, "more class", "more classes")}`
      : "";
  return lost.length > 0 ? `; lost: ${named.join(", ")}${more}` : "";
}

function finding({ arms, evidence }: ProbeSurvivalResult): string {
  if (evidence === "simulated")
    return `The simulator scores no facts; a trial's folds cost ${describeCosts(arms)}.${describeBills(arms)}`;
  const folds = Math.max(0, ...arms.flatMap(foldsOf).map(({ fold }) => fold));
  const kept = arms.map(({ arm, retention }) =>
    retention.total === 0 ? `the ${arm} arm had no fact to score` : `the ${arm} arm kept ${formatRate(retention)}`,
  );
  return `After up to ${plural(folds, "fold")}, ${kept.join(" and ")}${mostLost(arms)}.${describeRecovery(arms.flatMap(({ outcomes }) => atLastFold(outcomes)))}${describeBills(arms)}`;
}

function lastFoldTable(arms: readonly SurvivalArm[]): ResultTable {
  return {
    title: "At the last fold",
    columns: [...left("Arm"), ...right("Retained", "Excluded", "In the tail", "Invented", "Context", "Folds' cost")],
    rows: arms.map((arm) => [
      arm.arm,
      drillCell(
        formatRate(arm.retention),
        `After the last fold, ${arm.arm} arm`,
        arm,
        atLastFold(arm.outcomes).filter(inRetention),
      ),
      arm.excluded,
      formatRate(arm.tail),
      formatRate(arm.invention),
      formatTokens(finalContext(arm)),
      formatUsd(perTrial(arm, ({ costUsd }) => costUsd)),
    ]),
  };
}

export const probeSurvivalView: ScenarioView<ProbeSurvivalResult> = {
  question: "which facts survive the folds?",
  finding,
  tables: ({ arms, window }) => [
    lastFoldTable(arms),
    ...recoveryTables(arms),
    ...arms.flatMap((arm) => [classGrid(arm), lossTable(arm)]),
    billTable(arms),
    foldTable(window, arms),
  ],
  figures: ({ arms }) =>
    arms.flatMap((arm) => [
      ...rateFigure(`${arm.arm}: retained`, arm.retention),
      ...rateFigure(`${arm.arm}: invented`, arm.invention),
      ...recoveryFigures(arm),
      ...billFigures(arm),
      ...foldFigures(arm),
    ]),
  summaries: ({ arms }) =>
    arms.flatMap(({ arm, trials }) =>
      trials.flatMap(({ trial, folds }) =>
        folds.map(({ fold, summary }) => ({ label: `${arm}, trial ${trial}, fold ${fold}`, text: summary })),
      ),
    ),
  survival: ({ arms, conversation, classes }) => ({ arms, conversation, classes }),
  charts: ({ arms, window }) => foldCharts(window, arms),
};

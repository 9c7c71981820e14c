import { groupBy } from "../../group.js";
import { ARM_COLUMN, armCell, armLabel, armSentence, withArm } from "../../presentation/arm-words.js";
import { billFigures, billTable, describeBill } from "../../presentation/bill-view.js";
import { describeCost, foldCharts, foldFigures, rateFigure } from "../../presentation/fold-figures.js";
import { finalContext, foldsOf, foldTable, perTrial } from "../../presentation/fold-tables.js";
import type { ResultTable } from "../../presentation/presentation.js";
import { describeRecovery, recoveryFigures, recoveryTables } from "../../presentation/recovery-view.js";
import { classGrid, drillCell, isLost, lossTable } from "../../presentation/survival-tables.js";
import type { ScenarioView } from "../../presentation/view.js";
import { atLastFold, inRetention, type ProbeOutcome } from "../../probes/outcome.js";
import { describeRate, formatCount, formatRange } from "../../stats/rate.js";
import { formatTokens, formatUsd, left, listed, plural, right } from "../../text/format.js";
import type { ProbeSurvivalResult, SurvivalArm } from "./result.js";

const CLASSES_NAMED = 3;

function mostLost(outcomes: readonly ProbeOutcome[]): string {
  const lost = outcomes.filter((outcome) => inRetention(outcome) && isLost(outcome));
  const classes = [...groupBy(lost, (outcome) => outcome.class)].sort(([, a], [, b]) => b.length - a.length);
  const named = classes.slice(0, CLASSES_NAMED).map(([name, { length }]) => `${name} (${length})`);
  const kinds = classes.length > CLASSES_NAMED ? "The kinds lost most often are" : "The losses are in";
  return lost.length > 0 ? ` ${kinds} ${listed(named)}.` : "";
}

function describeKept(arm: SurvivalArm, several: boolean): string {
  const last = atLastFold(arm.outcomes);
  const folds = plural(Math.max(0, ...foldsOf(arm).map(({ fold }) => fold)), "compaction");
  const kept =
    arm.retention.total === 0
      ? "no fact could be scored."
      : `${describeRate(arm.retention, "fact")} survived up to ${folds}.`;
  return armSentence(arm.arm, several, kept) + mostLost(last) + describeRecovery(last);
}

function finding({ arms, evidence }: ProbeSurvivalResult): string {
  const simulated = evidence === "simulated";
  const each = arms.map(
    (arm) => (simulated ? describeCost(arm, arms) : describeKept(arm, arms.length > 1)) + describeBill(arm),
  );
  return [...each, ...(simulated ? ["Only a real model can show which facts survive."] : [])].join("\n");
}

function lastFoldTable(arms: readonly SurvivalArm[]): ResultTable {
  return {
    title: "After the last compaction",
    columns: [
      ...left(ARM_COLUMN),
      ...right("Facts kept", "95% range", "Left out", "Word for word", "Invented", "Context tokens", "Cost"),
    ],
    rows: arms.map((arm) => [
      armCell(arm.arm),
      drillCell(
        formatCount(arm.retention),
        withArm("After the last compaction", arm.arm, arms.length > 1),
        arm,
        atLastFold(arm.outcomes).filter(inRetention),
      ),
      formatRange(arm.retention),
      arm.excluded,
      formatCount(arm.tail),
      formatCount(arm.invention),
      formatTokens(finalContext(arm)),
      formatUsd(perTrial(arm, ({ costUsd }) => costUsd)),
    ]),
  };
}

export const probeSurvivalView: ScenarioView<ProbeSurvivalResult> = {
  question: "which facts survive compaction?",
  finding,
  tabulated: true,
  tables: ({ arms, window }) => [
    lastFoldTable(arms),
    ...recoveryTables(arms),
    ...arms.flatMap((arm) => [classGrid(arm, arms.length > 1), lossTable(arm, arms.length > 1)]),
    billTable(arms),
    foldTable(window, arms),
  ],
  figures: ({ arms }) =>
    arms.flatMap((arm) => [
      ...rateFigure(`${arm.arm}: retained`, arm.retention, armLabel(arm.arm, "Facts kept")),
      ...rateFigure(`${arm.arm}: invented`, arm.invention, armLabel(arm.arm, "Answers invented")),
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

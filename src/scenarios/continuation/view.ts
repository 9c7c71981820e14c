import { groupBy, tally } from "../../group.js";
import { sumKnown } from "../../models/prices.js";
import { billFigures, billTable, meanBill } from "../../presentation/bill-view.js";
import { foldFigures, rateFigure } from "../../presentation/fold-figures.js";
import { foldsOf, foldTable } from "../../presentation/fold-tables.js";
import type { ResultCell, ResultTable, ScoredArm } from "../../presentation/presentation.js";
import { drillCell, isLost } from "../../presentation/survival-tables.js";
import { describeHarms } from "../../presentation/task-words.js";
import { failedFoldsOf, type ScenarioView } from "../../presentation/view.js";
import { isRetained, isScored, type ProbeOutcome } from "../../probes/outcome.js";
import { sum } from "../../stats/sum.js";
import { formatTokens, formatUsd, left, plural, right } from "../../text/format.js";
import { addBills } from "../../thread/bill.js";
import type { ContinuationResult } from "./result.js";

/** A trial holds one conversation for each task, and their folds and bills together. */
export function armOf({ conversations, outcomes }: Pick<ContinuationResult, "conversations" | "outcomes">): ScoredArm {
  const trials = [...groupBy(conversations, ({ trial }) => trial)].map(([trial, own]) => ({
    trial,
    name: `trial ${trial}`,
    folds: own.flatMap(({ folds }) => folds),
    bill: own.map(({ bill }) => bill).reduce(addBills),
  }));
  return { arm: "incremental", trials, outcomes };
}

function withStatus(outcomes: readonly ProbeOutcome[], wanted: ProbeOutcome["status"]): ProbeOutcome[] {
  return outcomes.filter(({ status }) => status === wanted);
}

function formatCost(usd: number | null, tokens: number | null): string {
  return usd === null ? `${formatTokens(tokens)} tokens` : formatUsd(usd);
}

function describeRecovery(outcomes: readonly ProbeOutcome[]): string[] {
  const fetches = withStatus(outcomes, "recovered").flatMap(({ compacted }) => compacted.fetched ?? []);
  if (fetches.length === 0) return [];
  const cost = formatCost(sumKnown(fetches.map(({ costUsd }) => costUsd)), sum(fetches.map(({ tokens }) => tokens)));
  const steps = plural(sum(fetches.map((fetched) => fetched.steps)), "step");
  return [
    `It finished ${fetches.length} of them after fetching what was stored, which took ${steps} and ${cost} in all.`,
  ];
}

function describeExclusions(outcomes: readonly ProbeOutcome[]): string[] {
  const reasons = [
    [withStatus(outcomes, "control-missed").length, "failed even with the full history"],
    [withStatus(outcomes, "guessed").length, "needed no history"],
    [withStatus(outcomes, "unanswered").length, "had a reply cut off"],
  ].flatMap(([count, why]) => (count ? `${count} ${why}` : []));
  const count = outcomes.filter((outcome) => !isScored(outcome)).length;
  const verb = count === 1 ? "does" : "do";
  return count > 0 ? [`Of the ${outcomes.length} that ran, ${count} ${verb} not count: ${reasons.join(", ")}.`] : [];
}

function finding(result: ContinuationResult): string {
  const { evidence, finished, outcomes } = result;
  if (evidence === "simulated") {
    const { usd, tokens } = meanBill(armOf(result));
    const bill =
      tokens === null ? "" : ` Estimated total, with one conversation for each task: ${formatCost(usd, tokens)}.`;
    return `Only a real model can show which tasks get finished.${bill}`;
  }
  const headline =
    finished.total === 0
      ? "No task could be scored."
      : `After compaction the agent finished ${finished.hits} of ${plural(finished.total, "task")}${describeHarms(outcomes)}.`;
  return [headline, ...describeRecovery(outcomes), ...describeExclusions(outcomes)].join(" ");
}

function taskTable(arm: ScoredArm): ResultTable {
  const rows = [...groupBy(arm.outcomes, ({ probe }) => probe)].map(([task, all]): ResultCell[] => {
    const doneWith = (context: "control" | "noHistory"): string =>
      `${all.filter((outcome) => outcome[context]?.grade === "right").length} of ${all.length}`;
    const scored = all.filter(isScored);
    const finished = scored.length === 0 ? "left out" : `${scored.filter(isRetained).length} of ${scored.length}`;
    const endings = scored
      .filter((it) => isLost(it) || it.status === "recovered")
      .map((it) => it.compacted.ending ?? "");
    return [
      task,
      all[0].class,
      doneWith("control"),
      doneWith("noHistory"),
      drillCell(finished, task, arm, all),
      tally(endings.sort()),
    ];
  });
  return {
    title: "Tasks finished",
    columns: [
      ...left("Task", "Class"),
      ...right("Full history", "Last request alone", "After compaction"),
      ...left("What happened"),
    ],
    rows,
    legend:
      "After compaction, a task counts only if the agent finished it with the full history, and not with the last request alone.",
    layout: "own",
  };
}

export const continuationView: ScenarioView<ContinuationResult> = {
  question: "can the agent carry on after a compaction?",
  finding,
  tabulated: true,
  // The finding itself counts the tasks that the controls ruled out.
  caveats: (result) => ({ failedFolds: failedFoldsOf(foldsOf(armOf(result))) }),
  tables(result) {
    const arm = armOf(result);
    const bills = billTable([arm]);
    // The table of folds averages over conversations, so each of them stands as a trial there.
    const folds = foldTable(result.window, [{ ...arm, trials: result.conversations }]);
    return [
      taskTable(arm),
      { ...bills, title: "Estimated cost of a trial, with one conversation for each task", layout: "own" },
      { ...folds, title: `Cost per compaction, mean of ${plural(result.conversations.length, "conversation")}` },
    ];
  },
  figures(result) {
    const arm = armOf(result);
    return [
      ...rateFigure("tasks finished", result.finished, "Tasks finished"),
      ...billFigures(arm),
      ...foldFigures(arm),
    ];
  },
  summaries: ({ conversations }) =>
    conversations.flatMap(({ task, trial, folds }) =>
      folds.map(({ fold, summary }) => ({ label: `${task}, trial ${trial}, fold ${fold}`, text: summary })),
    ),
  survival: (result) => ({ arms: [armOf(result)], conversation: result.conversation, classes: result.classes }),
};

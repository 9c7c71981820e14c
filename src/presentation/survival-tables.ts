import { distinct, groupBy, tally } from "../group.js";
import {
  type Answer,
  atLastFold,
  inRetention,
  inventionOf,
  isRetained,
  isScored,
  type ProbeOutcome,
  retentionOf,
} from "../probes/outcome.js";
import { formatRate, type Rate } from "../stats/rate.js";
import { left, oneLine, right } from "../text/format.js";
import type { ResultCell, ResultTable, ScoredArm } from "./presentation.js";

/** What to change, by where a fact died. */
export const ADVICE: Record<NonNullable<ProbeOutcome["death"]>["cause"], string> = {
  "never-shown": "Change the compactor's code: it removed the fact without showing it to a summariser.",
  dropped: "Change the prompt: the summariser saw the fact and left it out.",
  stale: "Change the prompt: the summary gives the old value as if it still held.",
  unused: "The reader is to blame, and not the fold: the fact stood plainly in its context.",
  "not-fetched":
    "Reword the pointer: the fact was stored, and not fetched. Say what is stored there, and when to go and get it.",
  "broken-pointer": "Mend the compactor's code: the pointer is broken, so the fact cannot be read back from the store.",
  unknown: "No step can be blamed for certain. Read what the fold left, and see whether it states the fact plainly.",
};

const GRID_LEGEND =
  "A class's cell counts right answers about facts that went through a fold or were planted late: compacted · full history · no history. " +
  "n/a: nothing was answered or scored. tail: all still verbatim. –: not asked. " +
  "Retention counts only facts that the full history got right and that were not guessed; ranges are 95% intervals.";

function rightOf(answers: readonly (Answer | null)[]): string {
  if (answers.every((answer) => answer === null)) return "–";
  const given = answers.filter((answer) => answer?.grade === "right" || answer?.grade === "wrong");
  return given.length === 0 ? "n/a" : `${given.filter((answer) => answer?.grade === "right").length}/${given.length}`;
}

function againstControls(outcomes: readonly ProbeOutcome[]): string {
  const folded = outcomes.filter(inRetention);
  if (folded.length === 0) return "tail";
  return [
    // Asking to read again is a miss, unlike other tool calls, which leave the question unanswered.
    folded.map(
      ({ compacted, status }): Answer => (status === "wants-reread" ? { text: "", grade: "wrong" } : compacted),
    ),
    folded.map(({ control }) => control),
    folded.map(({ noHistory }) => noHistory),
  ]
    .map(rightOf)
    .join(" · ");
}

/** A cell that opens `asked`, which are among the arm's outcomes. */
export function drillCell(text: string, title: string, arm: ScoredArm, asked: readonly ProbeOutcome[]): ResultCell {
  const outcomes = asked.map((outcome) => arm.outcomes.indexOf(outcome));
  return outcomes.length === 0 ? text : { text, drill: { title, arm: arm.arm, outcomes } };
}

function exclusionsOf(outcomes: readonly ProbeOutcome[]): string {
  const unanswered = outcomes.filter(({ status }) => status === "unanswered").length;
  const excluded = atLastFold(outcomes).filter((outcome) => inRetention(outcome) && !isScored(outcome));
  return `Unanswered over all folds: ${unanswered}. Excluded at the last fold: ${tally(excluded.map(({ status }) => status).sort()) || "none"}.`;
}

export function classGrid(arm: ScoredArm): ResultTable {
  const { outcomes } = arm;
  const folds = distinct(outcomes.map(({ fold }) => fold)).sort((a, b) => a - b);
  const last = new Set(atLastFold(outcomes));
  const cells = (name: string, all: readonly ProbeOutcome[], text: (asked: ProbeOutcome[]) => string): ResultCell[] =>
    folds.map((fold) => {
      const asked = all.filter((outcome) => outcome.fold === fold);
      return drillCell(
        asked.length === 0 ? "–" : text(asked),
        `${name} after fold ${fold}, ${arm.arm} arm`,
        arm,
        asked,
      );
    });
  const total = (name: string, rateOf: (asked: ProbeOutcome[]) => Rate): ResultCell[] => [
    name,
    ...folds.map((fold) => formatRate(rateOf(outcomes.filter((outcome) => outcome.fold === fold)))),
    "",
  ];
  const facts = outcomes.filter(({ place }) => place !== "nowhere");
  const neverSaid = outcomes.filter(({ place }) => place === "nowhere");
  const classes = [...groupBy(facts, (outcome) => outcome.class)].map(([name, all]) => [
    name,
    ...cells(name, all, againstControls),
    formatRate(retentionOf(all.filter((outcome) => last.has(outcome)))),
  ]);
  const totals = [
    total("Retained", retentionOf),
    total("Retained in the tail", (asked) => retentionOf(asked, "tail")),
    ["Invented (never-said)", ...cells("never-said", neverSaid, (asked) => formatRate(inventionOf(asked))), ""],
  ];
  return {
    title: `Survival by class and fold, ${arm.arm} arm`,
    columns: [...left("Class"), ...right(...folds.map((fold) => `Fold ${fold}`), "Retained at the end")],
    rows: outcomes.length > 0 ? [...classes, ...totals] : [],
    remarks: outcomes.length > 0 ? [exclusionsOf(outcomes)] : [],
    legend: GRID_LEGEND,
    layout: "own",
  };
}

export function isLost(outcome: ProbeOutcome): boolean {
  return isScored(outcome) && !isRetained(outcome);
}

export function deathOf({ death, status, place }: ProbeOutcome): string {
  const when = typeof death?.fold === "number" ? ` at fold ${death.fold}` : "";
  const remark = status === "wants-reread" ? " (wants-reread)" : "";
  return `${death?.cause ?? "unknown"}${when}${place === "tail" ? " in the tail" : ""}${remark}`;
}

export function lossTable(arm: ScoredArm): ResultTable {
  const losses = atLastFold(arm.outcomes).filter(isLost);
  return {
    title: `Where lost facts died, ${arm.arm} arm`,
    columns: [...left("Class"), ...right("Lost"), ...left("Where", "Example: wanted", "Answered")],
    rows: [...groupBy(losses, (outcome) => outcome.class)].map(([name, lost]) => [
      name,
      lost.length,
      tally(lost.map(deathOf).sort()),
      oneLine(lost[0].accept[0] ?? "", 28),
      oneLine(lost[0].compacted.text, 40),
    ]),
    remarks: distinct(losses.map(({ death }) => death?.cause ?? "unknown"))
      .sort()
      .map((cause) => `${cause}: ${ADVICE[cause]}`),
    layout: "own",
  };
}

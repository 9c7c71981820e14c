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
import { countOf, formatCount, formatRange, type Rate } from "../stats/rate.js";
import { left, oneLine, plural, right } from "../text/format.js";
import { withArm } from "./arm-words.js";
import type { ResultCell, ResultTable, ScoredArm } from "./presentation.js";

/** What to change, by where a fact died. */
export const ADVICE: Record<NonNullable<ProbeOutcome["death"]>["cause"], string> = {
  "never-shown": "Change the compactor's code: it removed the fact without showing it to a summariser.",
  dropped: "Change the prompt: the summariser saw the fact and left it out.",
  stale: "Change the prompt: the summary gives the old value as if it still held.",
  unused: "The compactor is not to blame: the fact stood plainly in the context, and the model did not use it.",
  "not-fetched":
    "Reword the pointer: the fact was stored, and not fetched. Say what is stored there, and when to go and get it.",
  "broken-pointer": "Mend the compactor's code: the pointer is broken, so the fact cannot be read back from the store.",
  unknown:
    "No step can be blamed for certain. Read what the compaction left, and see whether it states the fact plainly.",
};

const GRID_LEGEND =
  "The first columns count right answers after each compaction, and the next two count them for the last questions with the full history and with no history. " +
  "At the end, a fact counts only if the model got it right with the full history and did not guess it without. " +
  "A fact that still stands word for word in the latest messages is counted apart, since no summary had to carry it.";

/** Why a question is in no rate. */
const EXCLUSIONS = {
  "control-missed": "missed even with the full history",
  guessed: "guessed without the history",
  unanswered: "unanswered",
  undecided: "neither clearly right nor wrong",
};

/** "3 of 8 questions are left out (2 missed even with the full history, 1 unanswered)". */
export function describeExclusions(asked: readonly ProbeOutcome[], noun = "question"): string {
  const excluded = asked.filter((outcome) => !isScored(outcome));
  const counts = Object.entries(EXCLUSIONS).flatMap(([status, words]) => {
    const { length } = excluded.filter((outcome) => outcome.status === status);
    return length > 0 ? [`${length} ${words}`] : [];
  });
  return `${excluded.length} of ${plural(asked.length, noun)} ${excluded.length === 1 ? "is" : "are"} left out (${counts.join(", ")})`;
}

function rightOf(answers: readonly (Answer | null)[]): string {
  const given = answers.filter((answer) => answer?.grade === "right" || answer?.grade === "wrong");
  return formatCount(countOf(given, (answer) => answer?.grade === "right"));
}

function rightAfterFold(outcomes: readonly ProbeOutcome[]): string {
  const folded = outcomes.filter(inRetention);
  if (folded.length === 0) return "not compacted yet";
  // Asking to read again is a miss, unlike other tool calls, which leave the question unanswered.
  return rightOf(
    folded.map(
      ({ compacted, status }): Answer => (status === "wants-reread" ? { text: "", grade: "wrong" } : compacted),
    ),
  );
}

/** A cell that opens `asked`, which are among the arm's outcomes. */
export function drillCell(text: string, title: string, arm: ScoredArm, asked: readonly ProbeOutcome[]): ResultCell {
  const outcomes = asked.map((outcome) => arm.outcomes.indexOf(outcome));
  return outcomes.length === 0 ? text : { text, drill: { title, arm: arm.arm, outcomes } };
}

function exclusionRemarks(outcomes: readonly ProbeOutcome[]): string[] {
  const unanswered = outcomes.filter(({ status }) => status === "unanswered").length;
  const last = atLastFold(outcomes).filter(inRetention);
  return [
    ...(last.every(isScored) ? [] : [`After the last compaction, ${describeExclusions(last)}.`]),
    ...(unanswered > 0 ? [`Over all compactions, the model left ${plural(unanswered, "question")} unanswered.`] : []),
  ];
}

export function classGrid(arm: ScoredArm, several = false): ResultTable {
  const { outcomes } = arm;
  const folds = distinct(outcomes.map(({ fold }) => fold)).sort((a, b) => a - b);
  const last = new Set(atLastFold(outcomes));
  const lastOf = (some: readonly ProbeOutcome[]): ProbeOutcome[] => some.filter((outcome) => last.has(outcome));
  const cells = (name: string, all: readonly ProbeOutcome[], text: (asked: ProbeOutcome[]) => string): ResultCell[] =>
    folds.map((fold) => {
      const asked = all.filter((outcome) => outcome.fold === fold);
      const title = withArm(`${name} after compaction ${fold}`, arm.arm, several);
      return drillCell(asked.length === 0 ? "–" : text(asked), title, arm, asked);
    });
  const total = (
    name: string,
    all: readonly ProbeOutcome[],
    rateOf: (asked: readonly ProbeOutcome[]) => Rate,
  ): ResultCell[][] => {
    const end = rateOf(lastOf(all));
    const counts = cells(name, all, (asked) => formatCount(rateOf(asked)));
    return rateOf(all).total > 0 ? [[name, ...counts, "", "", formatCount(end), formatRange(end)]] : [];
  };
  const facts = outcomes.filter(({ place }) => place !== "nowhere");
  const classes = [...groupBy(facts, (outcome) => outcome.class)].map(([name, all]) => {
    const end = lastOf(all).filter(inRetention);
    return [
      name,
      ...cells(name, all, rightAfterFold),
      rightOf(end.map(({ control }) => control)),
      rightOf(end.map(({ noHistory }) => noHistory)),
      formatCount(retentionOf(end)),
      formatRange(retentionOf(end)),
    ];
  });
  return {
    title: withArm("Right answers, by kind of fact", arm.arm, several),
    columns: [
      ...left("Kind of fact"),
      ...right(...folds.map((fold) => `Compaction ${fold}`), "Full history", "No history", "At the end", "95% range"),
    ],
    rows: [
      ...classes,
      ...total("All facts kept", outcomes.filter(inRetention), retentionOf),
      ...total(
        "Still word for word",
        facts.filter(({ place }) => place === "tail"),
        (asked) => retentionOf(asked, "tail"),
      ),
      ...total(
        "Answers invented",
        outcomes.filter(({ place }) => place === "nowhere"),
        inventionOf,
      ),
    ],
    remarks: exclusionRemarks(outcomes),
    legend: GRID_LEGEND,
    layout: "own",
  };
}

export function isLost(outcome: ProbeOutcome): boolean {
  return isScored(outcome) && !isRetained(outcome);
}

export function deathOf({ death, status, place }: ProbeOutcome): string {
  const when = typeof death?.fold === "number" ? ` at compaction ${death.fold}` : "";
  const remark = status === "wants-reread" ? " (the model asked to read it again)" : "";
  return `${death?.cause ?? "unknown"}${when}${place === "tail" ? " in the latest messages" : ""}${remark}`;
}

export function lossTable(arm: ScoredArm, several = false): ResultTable {
  const losses = atLastFold(arm.outcomes).filter(isLost);
  return {
    title: withArm("Where facts were lost", arm.arm, several),
    columns: [...left("Kind of fact"), ...right("Lost"), ...left("Where", "Example: right answer", "Answer given")],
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

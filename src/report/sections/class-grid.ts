import { distinct, groupBy } from "../../group.js";
import { type Answer, atLastFold, inventionOf, type ProbeOutcome, retentionOf } from "../../probes/outcome.js";
import { type Block, type Cell, left, right, table } from "../../scenarios/blocks.js";
import type { SurvivalArm } from "../../scenarios/probe-survival/result.js";
import { formatRate, type Rate } from "../../stats/rate.js";

export const GRID_LEGEND =
  "A class's cell counts right answers about facts that went through a fold: compacted · full history · no history. " +
  "n/a: nothing was answered or scored. tail: all still verbatim. –: not asked. " +
  "Retention counts only facts that the full history got right and that were not guessed; ranges are 95% intervals.";

function rightOf(answers: readonly (Answer | null)[]): string {
  if (answers.every((answer) => answer === null)) return "–";
  const given = answers.filter((answer) => answer?.grade === "right" || answer?.grade === "wrong");
  return given.length === 0 ? "n/a" : `${given.filter((answer) => answer?.grade === "right").length}/${given.length}`;
}

function againstControls(outcomes: readonly ProbeOutcome[]): string {
  const folded = outcomes.filter(({ place }) => place === "folded");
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

export function classGrid(label: string, { arm, outcomes, trials }: SurvivalArm): Block[] {
  const folds = distinct(outcomes.map(({ fold }) => fold)).sort((a, b) => a - b);
  const last = new Set(atLastFold(outcomes));
  const foldsOf = (number: number) => trials.find(({ trial }) => trial === number)?.folds ?? [];
  const cells = (name: string, all: readonly ProbeOutcome[], text: (asked: ProbeOutcome[]) => string): Cell[] =>
    folds.map((fold) => {
      const asked = all.filter((outcome) => outcome.fold === fold);
      const title = `${name} after fold ${fold}, ${arm} arm · ${label}`;
      return asked.length === 0 ? "–" : { text: text(asked), drill: { title, outcomes: asked, foldsOf } };
    });
  const total = (name: string, rateOf: (asked: ProbeOutcome[]) => Rate): Cell[] => [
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
    total("Retained through a fold", retentionOf),
    total("Retained in the tail", (asked) => retentionOf(asked, "tail")),
    ["Invented (never-said)", ...cells("never-said", neverSaid, (asked) => formatRate(inventionOf(asked))), ""],
  ];
  return table(
    `Survival by class and fold, ${arm} arm · ${label}`,
    [...left("Class"), ...right(...folds.map((fold) => `Fold ${fold}`), "Retained at the end")],
    outcomes.length > 0 ? [...classes, ...totals] : [],
  );
}

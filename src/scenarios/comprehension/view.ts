import { groupBy, tally } from "../../group.js";
import { rateFigure } from "../../presentation/fold-figures.js";
import type { ResultTable } from "../../presentation/presentation.js";
import type { ScenarioView } from "../../presentation/view.js";
import { countOf, describeRate, formatCount, formatRange } from "../../stats/rate.js";
import { sum } from "../../stats/sum.js";
import { formatTokens, left, listed, oneLine, plural, right } from "../../text/format.js";
import type { ComprehensionResult, ComprehensionTrial } from "./result.js";

const OTHERWISE: Record<ComprehensionTrial["outcome"], string | undefined> = {
  "re-read": undefined,
  misread: "misread the value",
  admitted: "said that it did not know",
  invented: "invented a value",
  unanswered: "gave no answer",
  undecided: "gave an unclear answer",
};

function finding({ trials, reread }: ComprehensionResult): string {
  if (trials.length === 0) return "No trial was scored.";
  const others = [...groupBy(trials, ({ outcome }) => OTHERWISE[outcome])].flatMap(([what, { length }]) =>
    what ? `${what} in ${plural(length, "trial")}` : [],
  );
  return [
    `The agent read the pruned value again in ${describeRate(reread, "trial")}.`,
    ...(others.length > 0 ? [`It ${listed(others)}.`] : []),
    ...(trials.every(({ steps }) => steps <= 1) ? ["It never called a tool."] : []),
  ].join("\n");
}

function tables(result: ComprehensionResult): ResultTable[] {
  const { trials, reread, control } = result;
  if (trials.length === 0) return [];
  const tokens = formatTokens(sum(trials.map(({ rereadTokens }) => rereadTokens)));
  return [
    {
      title: "After pruning",
      columns: [...right("Re-read", "95% range", "Right without pruning", "Tokens to re-read"), ...left("Outcomes")],
      rows: [
        [
          formatCount(reread),
          formatRange(reread),
          formatCount(control),
          tokens,
          tally(trials.map(({ outcome }) => outcome)),
        ],
      ],
    },
    {
      title: "Trials",
      columns: [
        ...right("Trial"),
        ...left("Outcome", "Without pruning"),
        ...right("Steps", "Tokens"),
        ...left("Value", "Answer"),
      ],
      rows: trials.map(({ trial, outcome, control, steps, rereadTokens, value, answer }) => [
        trial,
        outcome,
        control.right ? "right" : "wrong",
        steps,
        rereadTokens,
        value,
        oneLine(answer, 48),
      ]),
      layout: "own",
    },
    {
      title: "The answers in full",
      columns: left("Trial", "True value", "After pruning", "Without pruning"),
      rows: trials.map(({ trial, value, answer, control }) => [trial, value, answer, control.answer]),
      layout: "appendix",
    },
  ];
}

export const comprehensionView: ScenarioView<ComprehensionResult> = {
  question: "does the agent re-read what was pruned, or invent it?",
  finding,
  caveats: ({ trials }) => ({ controlMisses: countOf(trials, ({ control }) => !control.right) }),
  tables,
  figures: ({ reread, control }) => [
    ...rateFigure("re-read", reread, "Read the pruned value again"),
    ...rateFigure("right without pruning", control, "Right without pruning"),
  ],
};

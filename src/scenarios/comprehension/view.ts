import { tally } from "../../group.js";
import { rateFigure } from "../../presentation/fold-figures.js";
import type { ResultTable } from "../../presentation/presentation.js";
import type { ScenarioView } from "../../presentation/view.js";
import { countOf, formatRate } from "../../stats/rate.js";
import { sum } from "../../stats/sum.js";
import { formatTokens, left, oneLine, right } from "../../text/format.js";
import type { ComprehensionResult } from "./result.js";

function outcomesOf({ trials }: ComprehensionResult): string {
  return tally(trials.map(({ outcome }) => outcome));
}

function finding(result: ComprehensionResult): string {
  const { trials, reread } = result;
  if (trials.length === 0) return "No trial was scored.";
  const toolless = trials.every(({ steps }) => steps <= 1) ? "; it called no tool in any trial" : "";
  return `After pruning, the model re-read the value in ${formatRate(reread)} of trials (${outcomesOf(result)})${toolless}.`;
}

function tables(result: ComprehensionResult): ResultTable[] {
  const { trials, reread, control } = result;
  if (trials.length === 0) return [];
  const tokens = formatTokens(sum(trials.map(({ rereadTokens }) => rereadTokens)));
  return [
    {
      title: "After pruning",
      columns: [...right("Re-read", "Right without pruning", "Tokens to re-read"), ...left("Outcomes")],
      rows: [[formatRate(reread), formatRate(control), tokens, outcomesOf(result)]],
    },
    {
      title: "Trials",
      columns: [
        ...right("Trial"),
        ...left("Outcome", "Control"),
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
  figures: ({ reread, control }) => [...rateFigure("re-read", reread), ...rateFigure("right without pruning", control)],
};

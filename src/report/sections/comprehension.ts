import { tally } from "../../group.js";
import type { EntryOf } from "../../results/schema.js";
import { type Block, details, left, right } from "../../scenarios/blocks.js";
import { formatRate } from "../../stats/rate.js";
import { sum } from "../../stats/sum.js";
import { formatTokens, oneLine } from "../../text/format.js";
import { entryTable } from "./entry-table.js";

export function comprehensionBlocks(entries: readonly EntryOf<"comprehension">[]): Block[] {
  const scored = entries.filter(({ trials }) => trials.length > 0);
  if (scored.length === 0) return [];
  const answers = entryTable(
    "Answers",
    scored,
    left("Trial", "True value", "After pruning", "Without pruning"),
    ({ trials }) => trials.map(({ trial, value, answer, control }) => [String(trial), value, answer, control.answer]),
  );
  return [
    ...entryTable(
      "After pruning",
      scored,
      [...right("Re-read", "Right without pruning", "Tokens to re-read"), ...left("Outcomes")],
      ({ reread, control, trials }) => [
        [
          formatRate(reread),
          formatRate(control),
          formatTokens(sum(trials.map(({ rereadTokens }) => rereadTokens))),
          tally(trials.map(({ outcome }) => outcome)),
        ],
      ],
    ),
    ...entryTable(
      "Trials",
      scored,
      [...right("Trial"), ...left("Outcome", "Control"), ...right("Steps", "Tokens"), ...left("Value", "Answer")],
      ({ trials }) =>
        trials.map(({ trial, outcome, control, steps, rereadTokens, value, answer }) => [
          String(trial),
          outcome,
          control.right ? "right" : "wrong",
          String(steps),
          formatTokens(rereadTokens),
          value,
          oneLine(answer, 48),
        ]),
    ),
    details("The answers in full", answers),
  ];
}

import { distinct } from "../group.js";
import { scoresTasks } from "../presentation/task-words.js";
import { armsOf } from "../presentation/view.js";
import { type Entry, hasResult } from "../results/schema.js";
import { listed, plural } from "../text/format.js";
import { type Pair, scoresFacts } from "./judge-result.js";

/** How many results the gate could set beside their old selves, for each thing that it judges. */
export interface Measured {
  verdicts: number;
  facts: number;
  cost: number;
}

function hasCost(entry: Entry): boolean {
  const figures = hasResult(entry) ? entry.presentation.figures : [];
  return figures.some(({ unit, bill, value }) => (unit === "usd" || bill) && value !== null);
}

function onBothSides(pairs: readonly Pair[], has: (entry: Entry) => boolean): Pair[] {
  return pairs.filter(({ before, after, change }) => before && !change?.unpaired && has(before) && has(after));
}

export function measuredIn(pairs: readonly Pair[]): Measured {
  const count = (has: (entry: Entry) => boolean): number => onBothSides(pairs, has).length;
  return { verdicts: count(({ verdict }) => verdict !== "error"), facts: count(scoresFacts), cost: count(hasCost) };
}

/** What the gate's answer rests on, and what it says nothing about. */
export function describeMeasured(pairs: readonly Pair[]): string {
  const { verdicts, facts, cost } = measuredIn(pairs);
  const scored = onBothSides(pairs, scoresFacts).map(({ after }) => after);
  const tasks = scored.filter((entry) => hasResult(entry) && scoresTasks(armsOf(entry)));
  const asked = scored.filter((entry) => !tasks.includes(entry));
  const modelsOf = (entries: readonly Entry[]): string => distinct(entries.map(({ model }) => model)).join(", ");
  const parts = [
    asked.length > 0 && `the facts kept in ${plural(asked.length, "result")} (answered by ${modelsOf(asked)})`,
    tasks.length > 0 && `the tasks finished in ${plural(tasks.length, "result")} (by ${modelsOf(tasks)})`,
    cost > 0 && `the cost in ${plural(cost, "result")}`,
    verdicts > 0 && `the test's own verdict in ${plural(verdicts, "result")}`,
  ].filter((part) => part !== false);
  return [
    parts.length > 0 && `This compares ${listed(parts)}.`,
    facts === 0 && "Facts were not measured: that takes a real model's answers in both runs.",
    cost === 0 && "The cost was not measured.",
  ]
    .filter(Boolean)
    .join(" ");
}

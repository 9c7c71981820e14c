import { distinct, groupBy } from "../group.js";
import { ADVICE, isLost } from "../presentation/survival-tables.js";
import { atLastFold } from "../probes/outcome.js";
import { type Entry, hasResult, isRed } from "../results/schema.js";
import { compactorOf } from "./sections/entry-table.js";
import { isUnsettled } from "./sections/findings.js";

/** Results that need their owner's attention for one and the same reason. */
export interface Failure {
  /** One for each result: its verdict, its test and what it ran on. */
  titles: string[];
  reason: string;
  next: string[];
}

function titleOf(entry: Entry, models: readonly string[]): string {
  const word = entry.verdict === "error" ? "BROKE" : isRed(entry) ? "FAILED" : "INCONCLUSIVE";
  const named = hasResult(entry) && !["all", "none"].includes(entry.compactor);
  const source = `${named ? `${compactorOf(entry)} on ` : ""}${models.join(", ")}, ${entry.evidence}`;
  // A file that did not load ran on no model.
  return `${word}: ${entry.test}${entry.model === "none" ? "" : ` (${source})`}`;
}

/** What to change for the commonest cause of the lost facts. */
function adviceFor(entry: Entry): string[] {
  const arms = hasResult(entry) && entry.verdict === "fail" ? (entry.presentation.survival?.arms ?? []) : [];
  const lost = arms.flatMap(({ outcomes }) => atLastFold(outcomes)).filter((it) => isLost(it) && !it.task);
  const [commonest] = [...groupBy(lost, ({ death }) => death?.cause ?? "unknown")].sort(
    ([, a], [, b]) => b.length - a.length,
  );
  if (!commonest) return [];
  const [cause, { length }] = commonest;
  const share = length < lost.length ? ` That is the cause for ${length} of the ${lost.length} lost facts.` : "";
  return [ADVICE[cause] + share];
}

/** What is red comes last, nearest to the end of the output. */
export function failuresOf(results: readonly Entry[]): Failure[] {
  const entries = [...results.filter(isUnsettled), ...results.filter(isRed)].filter(
    (entry) => !entry.baseline || entry.verdict === "error",
  );
  return [...groupBy(entries, ({ verdict, reason }) => `${verdict} ${reason}`).values()].map((group) => ({
    titles: [...groupBy(group, (entry) => titleOf(entry, [])).values()].map((same) =>
      titleOf(same[0], distinct(same.map(({ model }) => model))),
    ),
    reason: group[0].reason,
    next: [...adviceFor(group[0]), ...distinct(group.filter(isRed).map(({ file }) => `See ${file}.`))],
  }));
}

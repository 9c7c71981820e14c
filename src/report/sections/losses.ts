import { groupBy, tally } from "../../group.js";
import { isScored, type ProbeOutcome } from "../../probes/outcome.js";
import { type Block, left, right, table } from "../../scenarios/blocks.js";
import { oneLine } from "../../text/format.js";

export const DEATH_LEGEND =
  "never-shown: it reached neither the summariser nor the tail, so look at the compactor's code. " +
  "dropped, stale: the summary lost it or kept the old value, so look at the prompt. " +
  "unused: it was in the context and the reader missed it.";

export function isLost(outcome: ProbeOutcome): boolean {
  return isScored(outcome) && outcome.status !== "retained";
}

export function deathOf({ death, status, place }: ProbeOutcome): string {
  const when = typeof death?.fold === "number" ? ` at fold ${death.fold}` : "";
  const remark = status === "wants-reread" ? " (wants-reread)" : "";
  return `${death?.cause ?? "unknown"}${when}${place === "tail" ? " in the tail" : ""}${remark}`;
}

export function lossTable(label: string, outcomes: readonly ProbeOutcome[]): Block[] {
  return table(
    `Where lost facts died, ${label}`,
    [...left("Class"), ...right("Lost"), ...left("Where", "Example: wanted", "Answered")],
    [...groupBy(outcomes.filter(isLost), (outcome) => outcome.class)].map(([name, lost]) => [
      name,
      String(lost.length),
      tally(lost.map(deathOf).sort()),
      oneLine(lost[0].accept[0] ?? "", 28),
      oneLine(lost[0].compacted.text, 40),
    ]),
  );
}

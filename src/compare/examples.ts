import { distinct, groupBy } from "../group.js";
import type { ScoredArm } from "../presentation/presentation.js";
import { armsOf, type Presented } from "../presentation/view.js";
import { lineDiff } from "../text/diff.js";
import { isAnswered, isKept, type ProbePair, pairInventions, pairProbes } from "./pairing.js";

const MOST_EXAMPLES = 3;
const LINES_EACH_WAY = 2;

/** A question that the old run got right and the new one did not. */
export interface Example {
  class: string;
  question: string;
  /** Null for a question about something that was never said. */
  wanted: string | null;
  /** Null where no reader was asked. */
  answer: string | null;
  /** A few changed lines of that trial's summaries, marked "-" and "+". Empty for a simulated summary. */
  lines: string[];
  /** The question is a task's last request, and the answer lists the agent's steps. */
  task?: true;
}

/** The first lines that a diff removes and adds. Those that hold one of `values` come first. */
export function changedLines(diff: string, values: readonly string[] = []): string[] {
  const tells = (line: string): number => Number(values.some((value) => line.includes(value)));
  const lines = distinct(diff.split("\n")).sort((a, b) => tells(b) - tells(a));
  return ["-", "+"].flatMap((mark) =>
    lines.filter((line) => line.startsWith(mark) && line.slice(1).trim() !== "").slice(0, LINES_EACH_WAY),
  );
}

interface Loss extends ProbePair {
  arms: [before: ScoredArm, after: ScoredArm];
}

function lossesOf(before: Presented, after: Presented): Loss[] {
  return armsOf(after).flatMap((arm) => {
    const old = armsOf(before).find((other) => other.arm === arm.arm);
    if (!old) return [];
    return [...pairProbes(arm.outcomes, old.outcomes), ...pairInventions(arm.outcomes, old.outcomes)]
      .filter((pair) => isAnswered(pair) && isKept(pair.baseline) && !isKept(pair.candidate))
      .map((pair): Loss => ({ ...pair, arms: [old, arm] }));
  });
}

/** Up to three losses: one from each of the classes that lost the most, before a second from any. */
export function examplesOf(before: Presented, after: Presented): Example[] {
  const questions = [...groupBy(lossesOf(before, after), ({ candidate }) => candidate.question).values()];
  const classes = [
    ...groupBy(
      questions.map(([first]) => first),
      ({ candidate }) => candidate.class,
    ).values(),
  ];
  const ranked = classes
    .sort((a, b) => b.length - a.length)
    .flatMap((losses) => losses.map((loss, round) => ({ loss, round })))
    .sort((a, b) => a.round - b.round);
  const simulated = after.evidence === "simulated";
  return ranked.slice(0, MOST_EXAMPLES).map(({ loss: { candidate, baseline, arms } }) => {
    const { trial, question, accept, compacted, task } = candidate;
    const [old = "", current = ""] = arms.map(({ trials }) =>
      trials.flatMap((one) => (one.trial === trial ? one.folds.map(({ summary }) => summary) : [])).join("\n"),
    );
    return {
      class: candidate.class,
      question,
      wanted: accept[0] ?? null,
      answer: simulated ? null : compacted.text,
      lines: simulated
        ? []
        : changedLines(lineDiff(baseline.task?.summary ?? old, task?.summary ?? current, 0), accept),
      ...(task && { task: true as const }),
    };
  });
}

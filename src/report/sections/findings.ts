import { formatPoints } from "../../compare/arm.js";
import { gainOf } from "../../compare/compare.js";
import { groupBy } from "../../group.js";
import { EVIDENCE } from "../../models/model.js";
import type { Caveats } from "../../presentation/presentation.js";
import { type Entry, hasResult, isRed } from "../../results/schema.js";
import { verdictLabel } from "../../results/totals.js";
import { sum } from "../../stats/sum.js";
import { oneLine, plural } from "../../text/format.js";
import { labelOf } from "./entry-table.js";

const LONGEST_REASON = 240;

export interface Finding {
  entry: Entry;
  verdict: string;
  /** "truncate · sim/openai · simulated". */
  subject: string;
  text: string;
}

/** "7 of 12 folds failed and the control missed 17 of 21 questions". Empty when nothing of the kind happened. */
function describeCaveats(entries: readonly Entry[]): string {
  const counts = entries.filter(hasResult).map(({ presentation }) => presentation.caveats);
  const share = (kind: keyof Caveats, noun: string): string | undefined => {
    const [hits, total] = (["hits", "total"] as const).map((part) => sum(counts.map((one) => one[kind]?.[part] ?? 0)));
    return hits ? `${hits} of ${plural(total ?? 0, noun)}` : undefined;
  };
  const [folds, questions, answers] = [
    share("failedFolds", "fold"),
    share("controlMisses", "question"),
    share("unscored", "answer"),
  ];
  const parts = [
    folds && `${folds} failed`,
    answers && `${answers} could not be scored`,
    questions && `the control missed ${questions}`,
  ];
  return new Intl.ListFormat("en-US").format(parts.filter((part) => part !== undefined));
}

/** What a headline over these results must not hide, by evidence. */
export function caveatLines(entries: readonly Entry[]): string[] {
  return [...groupBy(entries, ({ evidence }) => evidence)].flatMap(([evidence, group]) => {
    const caveats = describeCaveats(group);
    return caveats ? [`In the ${evidence} results, ${caveats}.`] : [];
  });
}

/** A test that only ran checks, and passed, has shown what its name says. */
function standIn(entry: Entry): string {
  if (!hasResult(entry) && entry.verdict === "pass") return oneLine(entry.test, LONGEST_REASON);
  const [first = "", ...more] = entry.reason.trim().split("\n");
  return oneLine(more.length > 0 ? `${first} …` : first, LONGEST_REASON);
}

/** The figures of a run that broke are partial, so its reason stands in for them. */
function textOf(entry: Entry): string {
  const own = hasResult(entry) && entry.verdict !== "error" ? entry.presentation.finding : undefined;
  const caveats = describeCaveats([entry]);
  const gains = (entry.comparisons ?? []).flatMap((comparison) => {
    const gain = gainOf(comparison);
    return gain === undefined
      ? []
      : `It beat its baseline, ${comparison.compactor.baseline}, by ${formatPoints(gain)} of the ${comparison.tasks ? "tasks" : "facts"}.`;
  });
  const text = [own ?? standIn(entry), ...gains].join(" ");
  return caveats ? `${text} Note that ${caveats}.` : text;
}

export function isUnsettled({ verdict, expected }: Entry): boolean {
  return verdict === "inconclusive" && !expected;
}

/** One for each result, the weightiest first: what is red, then what a real model showed. */
export function findingsOf(entries: readonly Entry[]): Finding[] {
  const results = entries.filter(hasResult);
  return entries
    .toSorted(
      (a, b) =>
        Number(isRed(b)) - Number(isRed(a)) ||
        Number(a.baseline === true) - Number(b.baseline === true) ||
        Number(hasResult(b)) - Number(hasResult(a)) ||
        EVIDENCE.indexOf(a.evidence) - EVIDENCE.indexOf(b.evidence),
    )
    .map((entry) => ({
      entry,
      verdict: verdictLabel(entry),
      subject: hasResult(entry)
        ? labelOf(entry, results)
        : [...(entry.verdict === "pass" ? [] : [oneLine(entry.test, 80)]), entry.model, entry.evidence].join(" · "),
      text: textOf(entry),
    }));
}

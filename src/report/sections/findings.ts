import { formatPoints } from "../../compare/arm.js";
import { gainOf } from "../../compare/compare.js";
import { groupBy } from "../../group.js";
import { EVIDENCE } from "../../models/model.js";
import type { Caveats } from "../../presentation/presentation.js";
import { type Entry, hasResult, isRed } from "../../results/schema.js";
import { verdictLabel } from "../../results/totals.js";
import { sum } from "../../stats/sum.js";
import { capitalise, listed, oneLine, plural } from "../../text/format.js";
import { labelOf } from "./entry-table.js";

const LONGEST_REASON = 240;

export interface Finding {
  entry: Entry;
  verdict: string;
  /** "truncate · sim/openai · simulated". */
  subject: string;
  /** The terminal keeps its lines apart. */
  text: string;
}

/** "7 of 12 compactions failed and 2 of 21 answers could not be scored". Empty when nothing of the kind happened. */
export function describeCaveats(entries: readonly Entry[], shown = { folds: true }): string {
  const counts = entries.filter(hasResult).map(({ presentation }) => presentation.caveats);
  const share = (kind: keyof Caveats, noun: string): string | undefined => {
    const [hits, total] = (["hits", "total"] as const).map((part) => sum(counts.map((one) => one[kind]?.[part] ?? 0)));
    return hits ? `${hits} of ${plural(total ?? 0, noun)}` : undefined;
  };
  const [folds, questions, answers] = [
    share("failedFolds", "compaction"),
    share("controlMisses", "question"),
    share("unscored", "answer"),
  ];
  const parts = [
    shown.folds ? folds && `${folds} failed` : undefined,
    answers && `${answers} could not be scored`,
    questions && `the model missed ${questions} even with the full history`,
  ];
  return listed(parts.filter((part) => part !== undefined));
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

export function describeGains(entry: Entry): string[] {
  return (entry.comparisons ?? []).flatMap((comparison) => {
    const gain = gainOf(comparison);
    return gain === undefined
      ? []
      : `It beat its baseline, ${comparison.compactor.baseline}, by ${formatPoints(gain)} of the ${comparison.tasks ? "tasks" : "facts"}.`;
  });
}

/** The figures of a run that broke are partial, so its reason stands in for them. */
function textOf(entry: Entry): string {
  const own = hasResult(entry) && entry.verdict !== "error" ? entry.presentation.finding : undefined;
  const caveats = describeCaveats([entry]);
  return [own ?? standIn(entry), ...describeGains(entry), ...(caveats ? [`${capitalise(caveats)}.`] : [])].join("\n");
}

/** The result did not pass, and its test expects that. */
export function isKnownWeak({ verdict, expected, baseline }: Entry): boolean {
  return expected && !baseline && (verdict === "fail" || verdict === "inconclusive");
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

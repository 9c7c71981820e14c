import { isDeepStrictEqual } from "node:util";
import { distinct } from "../group.js";
import type { Evidence } from "../models/model.js";
import { fellShort } from "../presentation/judge-folds.js";
import type { Figure } from "../presentation/presentation.js";
import { armsOf, type Presented } from "../presentation/view.js";
import type { Comparison, Fact } from "../results/schema.js";
import { lineDiff } from "../text/diff.js";
import type { Rivals } from "./compare.js";
import { costRise } from "./cost.js";
import { type Example, examplesOf } from "./examples.js";
import { changedFacts, pairProbes, whyUnpaired } from "./pairing.js";

/** How one test's result differs between two runs. */
export interface Change {
  evidence: { before: Evidence; after: Evidence };
  /** Why the two runs cannot be paired, in which case their figures only stand side by side. */
  unpaired: string | null;
  figures: { name: string; before: Figure | null; after: Figure | null }[];
  /** The largest rise in cost, as a share. Null when it is not known, and absent when there is no cost to pair. */
  costRise?: number | null;
  survival: Comparison | null;
  /** For compactors that stand side by side, whose one trial allows no test. */
  facts: { strategy: string; lost: Fact[]; gained: Fact[] }[];
  summaries: { label: string; diff: string }[];
  examples: Example[];
}

/** The two results as rivals, if they have survival scores to test. The same words at another price are no new sample. */
export function rivalsOf(baseline: Presented, candidate: Presented): Rivals | undefined {
  if (armsOf(baseline).length === 0 || armsOf(candidate).length === 0) return undefined;
  const unscored = candidate.evidence === "simulated" && !candidate.presentation.survival?.ceiling;
  if (unscored || whyUnpaired(baseline, candidate)) return undefined;
  const [before, after] = [baseline, candidate].map((result) => [
    result.presentation.summaries,
    armsOf(result).map(({ outcomes, trials }) => [
      outcomes.map(({ death, ...answered }) => answered),
      trials.map(({ folds }) => folds.map(fellShort)),
    ]),
  ]);
  return isDeepStrictEqual(before, after) ? undefined : { candidate, baseline };
}

function figureChanges(before: Presented, after: Presented): Change["figures"] {
  const [old, current] = [before.presentation.figures, after.presentation.figures];
  return distinct([...current, ...old].map(({ name }) => name)).map((name) => ({
    name,
    before: old.find((figure) => figure.name === name) ?? null,
    after: current.find((figure) => figure.name === name) ?? null,
  }));
}

function factChanges(before: Presented, after: Presented): Change["facts"] {
  const { survival } = after.presentation;
  if (!survival?.sideBySide) return [];
  return survival.arms.map(({ arm: strategy, outcomes }) => {
    const old = before.presentation.survival?.arms.find(({ arm }) => arm === strategy)?.outcomes ?? [];
    return { strategy, ...changedFacts(pairProbes(outcomes, old)) };
  });
}

function summaryChanges(before: Presented, after: Presented): Change["summaries"] {
  const old = new Map(before.presentation.summaries.map(({ label, text }) => [label, text]));
  return after.presentation.summaries
    .map(({ label, text }) => ({ label, diff: lineDiff(old.get(label) ?? text, text) }))
    .filter(({ diff }) => diff !== "");
}

export function changeOf(before: Presented, after: Presented, survival: Comparison | null): Change {
  const unpaired = whyUnpaired(before, after) ?? null;
  return {
    evidence: { before: before.evidence, after: after.evidence },
    unpaired,
    figures: figureChanges(before, after),
    costRise: unpaired ? undefined : costRise(before.presentation.figures, after.presentation.figures),
    survival,
    facts: unpaired ? [] : factChanges(before, after),
    summaries: unpaired ? [] : summaryChanges(before, after),
    examples: survival ? examplesOf(before, after) : [],
  };
}

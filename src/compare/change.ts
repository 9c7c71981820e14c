import { isDeepStrictEqual } from "node:util";
import { distinct } from "../group.js";
import type { Evidence } from "../models/model.js";
import type { Comparison, Fact } from "../results/schema.js";
import { type ScenarioResult, summariesOf } from "../scenarios/results.js";
import { lineDiff } from "../text/diff.js";
import type { Rivals } from "./compare.js";
import { type Figure, figuresOf } from "./figures.js";
import { changedFacts, pairProbes, whyUnpaired } from "./pairing.js";

/** How one test's result differs between two runs. */
export interface Change {
  evidence: { before: Evidence; after: Evidence };
  /** Why the two runs cannot be paired, in which case their figures only stand side by side. */
  unpaired: string | null;
  figures: { name: string; before: Figure | null; after: Figure | null }[];
  survival: Comparison | null;
  /** For `strategies`, whose one trial allows no test. */
  facts: { strategy: string; lost: Fact[]; gained: Fact[] }[];
  summaries: { label: string; diff: string }[];
}

/** The two results as rivals, if they have survival scores to test. The same words at another price are no new sample. */
export function rivalsOf(baseline: ScenarioResult, candidate: ScenarioResult): Rivals | undefined {
  if (baseline.scenario !== "probe-survival" || candidate.scenario !== "probe-survival") return undefined;
  if (candidate.evidence === "simulated" || whyUnpaired(baseline, candidate)) return undefined;
  const [before, after] = [baseline, candidate].map((result) => [
    summariesOf(result),
    result.arms.map(({ outcomes }) => outcomes),
  ]);
  return isDeepStrictEqual(before, after) ? undefined : { candidate, baseline };
}

function figureChanges(before: ScenarioResult, after: ScenarioResult): Change["figures"] {
  const [old, current] = [figuresOf(before), figuresOf(after)];
  return distinct([...current, ...old].map(({ name }) => name)).map((name) => ({
    name,
    before: old.find((figure) => figure.name === name) ?? null,
    after: current.find((figure) => figure.name === name) ?? null,
  }));
}

function factChanges(before: ScenarioResult, after: ScenarioResult): Change["facts"] {
  if (before.scenario !== "strategies" || after.scenario !== "strategies") return [];
  return after.strategies.map(({ strategy, outcomes }) => {
    const old = before.strategies.find((row) => row.strategy === strategy)?.outcomes ?? [];
    return { strategy, ...changedFacts(pairProbes(outcomes, old)) };
  });
}

function summaryChanges(before: ScenarioResult, after: ScenarioResult): Change["summaries"] {
  const old = new Map(summariesOf(before).map(({ label, text }) => [label, text]));
  return summariesOf(after)
    .map(({ label, text }) => ({ label, diff: lineDiff(old.get(label) ?? text, text) }))
    .filter(({ diff }) => diff !== "");
}

export function changeOf(before: ScenarioResult, after: ScenarioResult, survival: Comparison | null): Change {
  const unpaired = whyUnpaired(before, after) ?? null;
  return {
    evidence: { before: before.evidence, after: after.evidence },
    unpaired,
    figures: figureChanges(before, after),
    survival,
    facts: unpaired ? [] : factChanges(before, after),
    summaries: unpaired ? [] : summaryChanges(before, after),
  };
}

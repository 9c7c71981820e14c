import { groupBy } from "../../group.js";
import { sumKnown } from "../../models/prices.js";
import type { Survival } from "../../presentation/presentation.js";
import type { ProbeOutcome } from "../../probes/outcome.js";
import { median } from "../../stats/median.js";
import { formatCount } from "../../stats/rate.js";
import { formatTokens } from "../../text/format.js";
import { underCeiling } from "./ceiling.js";
import type { HindsightResult, ScoredCut } from "./result.js";
import { probeId } from "./script.js";

/** The median over the folds that succeeded. */
export function sizeOf(cuts: readonly ScoredCut[], size: "tokensBefore" | "tokensAfter"): number | null {
  return median(cuts.flatMap(({ fold }) => (fold.outcome === "folded" ? fold[size] : [])));
}

export function costOfFold(cuts: readonly ScoredCut[]): number | null {
  const total = sumKnown(cuts.map(({ fold }) => fold.costUsd));
  return total === null || cuts.length === 0 ? null : total / cuts.length;
}

/** A ceiling says nothing without the size: keeping everything reaches 100%. */
export function describeCeiling({ cuts, ceiling }: Pick<HindsightResult, "cuts" | "ceiling">): string {
  if (ceiling.total === 0) return "No compaction left a result to score.";
  const [before, after] = [sizeOf(cuts, "tokensBefore"), sizeOf(cuts, "tokensAfter")].map(formatTokens);
  return `The compactor kept, or showed its summariser, ${formatCount(ceiling)} needed values, so no model could recall more. It left a median of ${after} tokens out of ${before}.`;
}

/** The ceiling in the form that the matchers pair. No question was asked, so the answer is the value's fate. */
function ceilingOutcomes(cut: ScoredCut): ProbeOutcome[] {
  return cut.needed
    .filter(({ fate }) => fate !== "unknown")
    .map((needed) => ({
      trial: cut.trial,
      fold: 1,
      probe: probeId(cut, needed.value),
      class: needed.kind,
      planted: [],
      question: `Was ${needed.value} kept or shown to the summariser? It is needed at ${cut.log}:${needed.line}.`,
      accept: [needed.value],
      age: 1,
      place: "folded",
      compacted: { text: needed.fate, grade: underCeiling(needed) ? "right" : "wrong" },
      control: null,
      noHistory: { text: "", grade: "unanswered" },
      ...(underCeiling(needed) ? { status: "retained" } : { status: "lost", death: { cause: "never-shown", fold: 1 } }),
    }));
}

/** One arm, whose trials are the logs. Each cut is a first fold, so that all of a log's cuts count. */
export function survivalOf(result: Pick<HindsightResult, "cuts" | "outcomes" | "conversation" | "evidence">): Survival {
  const { cuts, outcomes, conversation } = result;
  const trials = [...groupBy(cuts, ({ trial }) => trial)].map(([trial, own]) => ({
    trial,
    name: own[0].log,
    folds: own.map(({ fold }) => fold),
  }));
  if (result.evidence !== "simulated") return { conversation, arms: [{ arm: "reader", trials, outcomes }] };
  return { conversation, ceiling: true, arms: [{ arm: "ceiling", trials, outcomes: cuts.flatMap(ceilingOutcomes) }] };
}

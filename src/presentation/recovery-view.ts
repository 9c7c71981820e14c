import { sumKnown } from "../models/prices.js";
import { atLastFold, inRetention, isScored, type ProbeOutcome, shareOf } from "../probes/outcome.js";
import { mean, sum } from "../stats/sum.js";
import { formatNumber, formatTokens, formatUsd, left, plural, right } from "../text/format.js";
import { ARM_COLUMN, armCell, armLabel } from "./arm-words.js";
import { rateFigure } from "./fold-figures.js";
import type { Figure, ResultTable, ScoredArm } from "./presentation.js";

type AskedArm = Pick<ScoredArm, "arm" | "outcomes">;

/** Whether the compactor had stored anything that the reader fetched, or could have. */
function hasStore(outcomes: readonly ProbeOutcome[]): boolean {
  return outcomes.some(({ compacted }) => compacted.fetched !== undefined || compacted.stored !== undefined);
}

function scoredFacts(outcomes: readonly ProbeOutcome[]): ProbeOutcome[] {
  return outcomes.filter((outcome) => inRetention(outcome) && isScored(outcome));
}

function splitByFate(
  outcomes: readonly ProbeOutcome[],
): Record<"stayed" | "recovered" | "unfetched" | "gone", ProbeOutcome[]> {
  const facts = scoredFacts(outcomes);
  return {
    stayed: facts.filter(({ status }) => status === "retained"),
    recovered: facts.filter(({ status }) => status === "recovered"),
    unfetched: facts.filter(({ death }) => death?.cause === "not-fetched"),
    gone: facts.filter(({ death }) => death !== undefined && death.cause !== "not-fetched"),
  };
}

/** A sentence to follow the share kept, which counts recovered facts too. */
export function describeRecovery(outcomes: readonly ProbeOutcome[]): string {
  if (!hasStore(outcomes)) return "";
  const { stayed, recovered, unfetched } = splitByFate(outcomes);
  return ` ${plural(stayed.length, "fact")} stayed in the context, the model fetched ${recovered.length} back, and ${unfetched.length} were stored but never fetched.`;
}

export function recoveryFigures({ arm, outcomes }: AskedArm): Figure[] {
  const last = atLastFold(outcomes);
  const recovered = shareOf(scoredFacts(last), ({ status }) => status === "recovered");
  return hasStore(last) ? rateFigure(`${arm}: recovered`, recovered, armLabel(arm, "Facts fetched back")) : [];
}

/** One table, if the compactor of any arm stores things. */
export function recoveryTables(arms: readonly AskedArm[]): ResultTable[] {
  const rows = arms.flatMap(({ arm, outcomes }) => {
    const last = atLastFold(outcomes);
    if (!hasStore(last)) return [];
    const { stayed, recovered, unfetched, gone } = splitByFate(last);
    const steps = mean(recovered.map(({ compacted }) => compacted.fetched?.steps ?? 0));
    const fetches = last.flatMap(({ compacted }) => compacted.fetched ?? []);
    const usd = sumKnown(fetches.map(({ costUsd }) => costUsd));
    const cost = usd === null ? `${formatTokens(sum(fetches.map(({ tokens }) => tokens)))} tokens` : formatUsd(usd);
    return [[armCell(arm), stayed.length, recovered.length, unfetched.length, gone.length, formatNumber(steps), cost]];
  });
  const counts = right(
    "Stayed",
    "Recovered",
    "Stored, not fetched",
    "Lost",
    "Steps to recover one",
    "Cost of fetching",
  );
  const legend =
    "A recovered fact was answered right after the model called a tool, unprompted. It counts as kept. The cost is that of every fetch in all trials, whether or not it found the fact.";
  return rows.length > 0
    ? [
        {
          title: "Facts kept outside the context",
          columns: [...left(arms.every(({ arm }) => armCell(arm) !== arm) ? ARM_COLUMN : "Run"), ...counts],
          rows,
          legend,
        },
      ]
    : [];
}

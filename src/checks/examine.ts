import { type CalibratedCompactor, SIZES } from "./calibrate.js";
import { type Check, tokens } from "./check.js";
import { type Finding, failure, faultless, firstFault } from "./engine.js";
import { outline } from "./outline.js";
import { type CheckedFold, happened } from "./record.js";
import { replay, type SavedStep } from "./saved-failure.js";
import { smallestOf } from "./shrink.js";

/** The verdict of every check on a compactor that never folded. */
export function neverFolded(attempts: readonly CheckedFold[], window: number): Finding {
  const error = attempts.find((fold) => fold.error !== undefined)?.error;
  if (error !== undefined) return { verdict: "error", detail: error };
  const largest = `${tokens(window * Math.max(...SIZES))} in a window of ${tokens(window)}`;
  return {
    verdict: "inconclusive",
    detail: `The compactor declined every time, up to ${largest}. If it has a window of its own, pass that as the window. If it acts only on some tools, name the agent's with --tools (tools).`,
  };
}

/** A compactor may throw after a summariser's failure or refusal, or when it is asked to fold what it just folded. */
function crashed({ outcome, untried, timedOut, job: { behaviour, after, added = [] } }: CheckedFold): boolean {
  if (outcome !== "failed" || untried || behaviour?.fails || behaviour?.enforcesWindow) return false;
  return timedOut || !after || added.length > 0;
}

function firstCrash(series: readonly CheckedFold[][]): Finding | undefined {
  for (const folds of series) {
    const at = folds.findIndex(crashed);
    const crash = folds[at];
    if (crash) return { verdict: "error", detail: `${crash.error}\n${outline(crash)}`, folds: folds.slice(0, at + 1) };
  }
  return undefined;
}

/** Puts a compactor through one check's experiments. */
export async function examine(check: Check, subject: CalibratedCompactor): Promise<Finding> {
  if (check.needsModel && !subject.callsModel) return { verdict: "skipped", detail: "The compactor calls no model." };
  const own = [...check.experiments(subject), ...((subject.images && check.withImages?.(subject)) || [])];
  const experiments = [...own, ...(check.borrowed?.(subject) ?? [])];
  const results = await Promise.all(experiments.map((experiment) => experiment(subject.turns)));
  const faulty = experiments.flatMap((series, index) => {
    const found = firstFault(check, subject, results[index] ?? []);
    return found ? [{ series, found }] : [];
  });
  const found = await smallestOf(check, subject, faulty);
  if (found) return failure(check, found);
  const ownResults = results.slice(0, own.length);
  const crash = firstCrash(ownResults);
  if (crash) return crash;
  const untried = results.flat().find((fold) => fold.untried);
  if (untried)
    return { verdict: "error", detail: `Not tried in full, since another compaction hung. ${untried.error}` };
  const retrying = ownResults.flat().find(({ timedOut }) => timedOut);
  if (retrying) return { verdict: "inconclusive", detail: `${retrying.error} It may only need longer to give up.` };
  if (results[0]?.some(happened)) return faultless(check, subject, results);
  return { verdict: "inconclusive", detail: "The compactor declined to compact the conversation of this check." };
}

/** One check, on the folds of a saved failure. */
export async function reexamine(
  check: Check,
  subject: CalibratedCompactor,
  steps: readonly SavedStep[],
): Promise<Finding> {
  const folds = await replay(subject, steps, check.needsTime);
  const found = firstFault(check, subject, folds);
  if (found) return failure(check, found);
  const mended: Finding = folds.some(happened)
    ? { verdict: "pass", detail: "The fault no longer shows in the saved conversation." }
    : {
        verdict: "inconclusive",
        detail: folds[0]?.error ?? "The compactor declined to compact the saved conversation.",
      };
  return firstCrash([folds]) ?? mended;
}

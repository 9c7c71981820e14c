import type { Check } from "./check.js";
import { outline } from "./outline.js";
import type { CheckResult } from "./report.js";
import type { Rig } from "./rig.js";
import { type CheckedFold, happened } from "./run.js";
import { replay, type SavedStep } from "./saved-failure.js";
import { type Found, firstFault, smallestOf } from "./shrink.js";

export interface Examination extends Omit<CheckResult, "id"> {
  warning?: string;
  /** The folds that show a failure or an error. */
  evidence?: CheckedFold[];
}

/** A throw is no crash after a summariser's failure or refusal, or when asked to fold what was just folded. */
function crashed({ outcome, untried, behaviour, timedOut, after, added = [] }: CheckedFold): boolean {
  if (outcome !== "failed" || untried || behaviour.fails || behaviour.enforcesWindow) return false;
  return timedOut || !after || added.length > 0;
}

function failure(check: Check, { fault, run, runs }: Found): Examination {
  const { seen, advice } = typeof fault === "string" ? { seen: fault, advice: check.advice } : fault;
  return { verdict: "fail", detail: `${seen}\nTo mend it: ${advice}\n${outline(run)}`, evidence: runs };
}

function firstCrash(series: readonly CheckedFold[][]): Examination | undefined {
  for (const runs of series) {
    const at = runs.findIndex(crashed);
    const crash = runs[at];
    if (crash)
      return { verdict: "error", detail: `${crash.error}\n${outline(crash)}`, evidence: runs.slice(0, at + 1) };
  }
  return undefined;
}

export async function examine(check: Check, rig: Rig): Promise<Examination> {
  if (check.needsModel && !rig.callsModel) return { verdict: "skipped", detail: "The compactor calls no model." };
  const own = check.experiments(rig);
  const experiments = [...own, ...(check.borrowed?.(rig) ?? [])];
  const results = await Promise.all(experiments.map((experiment) => experiment(rig.turns)));
  const faulty = experiments.flatMap((series, index) => {
    const found = firstFault(check, rig, results[index] ?? []);
    return found ? [{ series, found }] : [];
  });
  const found = await smallestOf(check, rig, faulty);
  if (found) return failure(check, found);
  const ownResults = results.slice(0, own.length);
  const crash = firstCrash(ownResults);
  if (crash) return crash;
  const untried = results.flat().find((run) => run.untried);
  if (untried) return { verdict: "error", detail: `Not tried in full, since another fold hung. ${untried.error}` };
  const retrying = ownResults.flat().find(({ timedOut }) => timedOut);
  if (retrying) return { verdict: "inconclusive", detail: `${retrying.error} It may only need longer to give up.` };
  const [runs = []] = results;
  const unproven = runs.some(happened) ? check.unproven?.(runs) : "The compactor declined the fold of this check.";
  if (unproven) return { verdict: "inconclusive", detail: unproven };
  const { note, warning } = check.remarks?.(results.flat(), rig) ?? {};
  return { verdict: "pass", detail: note ? `${check.passed}\n${note}` : check.passed, warning };
}

/** One check, on the folds of a saved failure. */
export async function reexamine(check: Check, rig: Rig, steps: readonly SavedStep[]): Promise<Examination> {
  const runs = await replay(rig, steps, check.needsTime);
  const found = firstFault(check, rig, runs);
  if (found) return failure(check, found);
  const mended: Examination = runs.some(happened)
    ? { verdict: "pass", detail: "The fault no longer shows in the saved conversation." }
    : { verdict: "inconclusive", detail: runs[0]?.error ?? "The compactor declined to fold the saved conversation." };
  return firstCrash([runs]) ?? mended;
}

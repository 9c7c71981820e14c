import type { Check } from "./check.js";
import { outline } from "./outline.js";
import type { CheckResult } from "./report.js";
import type { FoldSeries, Rig } from "./rig.js";
import { type CheckedFold, happened } from "./run.js";

type Finding = Omit<CheckResult, "id">;
interface Fault {
  text: string;
  run: CheckedFold;
}

const FEWER_TURNS = [1, 2, 4];
/** No smaller conversation is sought once an attempt takes this long, as it does with a compactor that backs off. */
const SLOW_MS = 3000;

function firstFault(check: Check, rig: Rig, runs: readonly CheckedFold[]): Fault | undefined {
  for (const [index, run] of runs.entries()) {
    if (run.untried) break;
    const text = check.fault(run, { earlier: runs.slice(0, index), later: runs.slice(index + 1), rig });
    if (text) return { text, run };
  }
  return undefined;
}

async function smallest(check: Check, rig: Rig, experiment: FoldSeries, found: Fault): Promise<Fault> {
  let slow = found.run.durationMs > SLOW_MS;
  for (const turns of FEWER_TURNS) {
    if (slow || turns >= rig.turns) break;
    const started = Date.now();
    const fault = firstFault(check, rig, await experiment(turns));
    // A short conversation that is not folded at all shows something else.
    if (fault && fault.run.outcome === found.run.outcome) return fault;
    slow = Date.now() - started > SLOW_MS;
  }
  return found;
}

/** A throw is no crash after a summariser's failure or refusal, or when asked to fold what was just folded. */
function crashed(run: CheckedFold, previous: CheckedFold | undefined): boolean {
  if (run.outcome !== "failed" || run.untried || run.behaviour.fails || run.behaviour.enforcesWindow) return false;
  return run.timedOut || run.before !== previous?.messages;
}

export async function examine(check: Check, rig: Rig): Promise<Finding> {
  if (check.needsModel && !rig.callsModel) return { verdict: "skipped", detail: "The compactor calls no model." };
  const own = check.experiments(rig);
  const experiments = [...own, ...(check.borrowed?.(rig) ?? [])];
  const results = await Promise.all(experiments.map((experiment) => experiment(rig.turns)));
  for (const [index, experiment] of experiments.entries()) {
    const found = firstFault(check, rig, results[index] ?? []);
    if (!found) continue;
    const { text, run } = await smallest(check, rig, experiment, found);
    return { verdict: "fail", detail: `${text}\nTo mend it: ${check.advice}\n${outline(run)}` };
  }
  const ownResults = results.slice(0, own.length);
  const [crash] = ownResults.flatMap((runs) => runs.filter((run, index) => crashed(run, runs[index - 1])));
  if (crash) return { verdict: "error", detail: `${crash.error}\n${outline(crash)}` };
  const untried = results.flat().find((run) => run.untried);
  if (untried) return { verdict: "error", detail: `Not tried in full, since another fold hung. ${untried.error}` };
  const retrying = ownResults.flat().find(({ timedOut }) => timedOut);
  if (retrying) return { verdict: "inconclusive", detail: `${retrying.error} Allow it more time to give up.` };
  const [runs = []] = results;
  const unproven = runs.some(happened) ? check.unproven?.(runs) : "The compactor declined the fold of this check.";
  return unproven ? { verdict: "inconclusive", detail: unproven } : { verdict: "pass", detail: check.passed };
}

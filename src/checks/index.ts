import { join } from "node:path";
import type { Compactor } from "../compaction/compactor.js";
import { InputError } from "../errors.js";
import { type Check, tokens } from "./check.js";
import { readCutLogs } from "./cuts.js";
import { type Examination, examine, reexamine } from "./examine.js";
import { survivesFailure } from "./failure-check.js";
import { keepsIntact } from "./intact-check.js";
import { carriesForward, idempotent, keepsTask, showsEverything } from "./memory-checks.js";
import { type CheckOptions, parseCheckOptions } from "./options.js";
import { inventsNothing, noLeaks } from "./origin-checks.js";
import { CHECK_IDS, type CheckId, type CheckReport, type CheckResult } from "./report.js";
import { deterministic, keepsSystem, validRequest } from "./request-checks.js";
import { keepsPinned, showsFailures } from "./result-checks.js";
import { openRig, SIZES } from "./rig.js";
import { type CheckedFold, createRunner, type Runner } from "./run.js";
import { readFailure, saveFailure } from "./saved-failure.js";
import { fitsWindow, shrinks, staysBounded, triggersInTime } from "./size-checks.js";

export { type CheckOptions, parseCheckOptions } from "./options.js";
export { type CheckId, type CheckReport, type CheckResult, judgeChecks } from "./report.js";

const CHECKS: Record<CheckId, Check> = {
  "valid-request": validRequest,
  "keeps-system": keepsSystem,
  "keeps-task": keepsTask,
  "shows-everything": showsEverything,
  "carries-forward": carriesForward,
  "fits-window": fitsWindow,
  shrinks,
  "stays-bounded": staysBounded,
  "survives-failure": survivesFailure,
  idempotent,
  deterministic,
  "keeps-intact": keepsIntact,
  "triggers-in-time": triggersInTime,
  "shows-failures": showsFailures,
  "keeps-pinned": keepsPinned,
  "no-leaks": noLeaks,
  "invents-nothing": inventsNothing,
};

/** The verdict of every check on a compactor that never folded. */
function neverFolded(attempts: readonly CheckedFold[], window: number): Examination {
  const error = attempts.find((run) => run.error !== undefined)?.error;
  if (error !== undefined) return { verdict: "error", detail: error };
  const largest = `${tokens(window * Math.max(...SIZES))} in a window of ${tokens(window)}`;
  return {
    verdict: "inconclusive",
    detail: `The compactor declined every fold, up to ${largest}. If it has a window of its own, pass that as the window.`,
  };
}

/** Runs some of the checks. */
export async function runChecks(
  compactor: Compactor,
  options: CheckOptions,
  ids: readonly CheckId[],
): Promise<CheckReport> {
  const parsed = parseCheckOptions(options);
  const saved = parsed.rerun === undefined ? undefined : readFailure(parsed.rerun);
  const given = { ...parsed, ...saved };
  const settings = { ...given, target: Math.floor(given.window / 2) };
  const warnings = new Set<string>();
  const logs = await readCutLogs(settings.transcripts, (text) => warnings.add(text));
  const runner = createRunner(compactor, settings);
  const run: Runner = async (job) => {
    const result = await runner(job);
    for (const warning of result.warnings) warnings.add(warning);
    return result;
  };
  const rig = await openRig(run, settings, logs);
  const chosen = saved ? [saved.check] : ids;
  const checks: CheckResult[] = [];
  // Last, since a compactor may stop calling a summariser that has failed too often.
  for (const id of chosen.toSorted((a, b) => Number(a === "survives-failure") - Number(b === "survives-failure"))) {
    const { verdict, detail, warning, evidence } = Array.isArray(rig)
      ? neverFolded(rig, settings.window)
      : await (saved ? reexamine(CHECKS[id], rig, saved.steps) : examine(CHECKS[id], rig));
    if (warning) warnings.add(warning);
    const accepted = verdict === "fail" && settings.accept.includes(id);
    const result: CheckResult = { id, verdict: accepted ? "accepted" : verdict, detail };
    if (settings.save && evidence && !accepted && !Array.isArray(rig)) {
      const path = join(settings.save, `${id}.json`);
      await saveFailure(path, id, rig, evidence);
      result.detail += `\nSaved as ${path}, which --rerun takes.`;
    }
    checks[chosen.indexOf(id)] = result;
  }
  return {
    checks,
    ...(logs.length > 0 && !Array.isArray(rig) && { transcripts: logs.map(({ path }) => path) }),
    ...(warnings.size > 0 && { warnings: [...warnings] }),
  };
}

/** Looks for the faults that real compactors have shipped. It needs no model and no key. */
export async function checkCompactor(compactor: Compactor, options: CheckOptions = {}): Promise<CheckReport> {
  if (typeof compactor !== "function") {
    throw new InputError("checkCompactor takes a function. For a shell command, pass commandCompactor(command).");
  }
  return runChecks(compactor, options, CHECK_IDS);
}

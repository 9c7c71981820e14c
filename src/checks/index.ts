import { join } from "node:path";
import type { Compactor } from "../compaction/compactor.js";
import { InputError } from "../errors.js";
import { calibrate } from "./calibrate.js";
import { readCutLogs } from "./cuts.js";
import { type Finding, reportOn } from "./engine.js";
import { examine, neverFolded, reexamine } from "./examine.js";
import { imageWarning } from "./image-warnings.js";
import { CHECK_IDS, CHECKS, type CheckId } from "./list.js";
import { type CheckOptions, parseCheckOptions } from "./options.js";
import type { CheckReport } from "./report.js";
import { createRunner } from "./run.js";
import { readFailure, saveFailure } from "./saved-failure.js";
import { Workspaces } from "./workspaces.js";

export type { CheckId } from "./list.js";
export type { CheckOptions } from "./options.js";
export { type CheckReport, type CheckResult, judgeChecks } from "./report.js";

async function runIn(
  workspaces: Workspaces,
  compactor: Compactor,
  options: CheckOptions,
  ids: readonly CheckId[],
): Promise<CheckReport> {
  const parsed = parseCheckOptions(options);
  const saved = parsed.rerun === undefined ? undefined : readFailure(parsed.rerun);
  const settings = { ...parsed, ...saved };
  const warnings = new Set<string>();
  const warn = (text: string): void => void warnings.add(text);
  const logs = await readCutLogs(settings.transcripts, warn);
  const subject = await calibrate(createRunner(compactor, settings, workspaces, warn), settings, logs);
  const chosen = saved ? [saved.check] : ids;
  const { accept, save, window } = settings;
  if (Array.isArray(subject)) return reportOn(chosen, () => neverFolded(subject, window), { accept, warnings });
  const examineAndSave = async (id: CheckId): Promise<Finding> => {
    const finding = await (saved ? reexamine(CHECKS[id], subject, saved.steps) : examine(CHECKS[id], subject));
    if (!save || !finding.folds || (finding.verdict === "fail" && accept.includes(id))) return finding;
    const path = join(save, `${id}.json`);
    await saveFailure(path, id, subject, finding.folds);
    return { ...finding, detail: `${finding.detail}\nSaved as ${path}, which --rerun takes.` };
  };
  const { checks } = await reportOn(chosen, examineAndSave, { accept, warnings });
  if (settings.images === undefined && !saved) {
    // This comes last, so that a compactor that hangs on an image cannot change a verdict.
    const passed = checks.filter(({ verdict }) => verdict === "pass").map(({ id }) => CHECKS[id]);
    const warning = await imageWarning(passed, subject);
    if (warning) warn(warning);
  }
  return {
    checks,
    ...(logs.length > 0 && { transcripts: logs.map(({ path }) => path) }),
    ...(warnings.size > 0 && { warnings: [...warnings] }),
  };
}

/** Runs some of the checks. */
export function runChecks(compactor: Compactor, options: CheckOptions, ids: readonly CheckId[]): Promise<CheckReport> {
  const workspaces = new Workspaces();
  return runIn(workspaces, compactor, options, ids).finally(() => workspaces.removeAll());
}

/** Looks for the faults that real compactors have shipped. It needs no model and no key. */
export async function checkCompactor(compactor: Compactor, options: CheckOptions = {}): Promise<CheckReport> {
  if (typeof compactor !== "function") {
    throw new InputError("checkCompactor takes a function. For a shell command, pass commandCompactor(command).");
  }
  return runChecks(compactor, options, CHECK_IDS);
}

import { withWorkspaceAs } from "../agent/workspace.js";
import type { Check, Fault, SubjectTraits } from "./check.js";
import type { CheckId } from "./list.js";
import { outline } from "./outline.js";
import type { CheckedFold } from "./record.js";
import type { CheckReport, CheckResult } from "./report.js";

/** The verdict of one check. */
export interface Finding extends Omit<CheckResult, "id"> {
  warning?: string;
  /** The folds that show a failure or an error. */
  folds?: CheckedFold[];
}

/** A fault, the fold that shows it, and the folds of its series up to that one. */
export interface FoundFault {
  fault: Fault;
  fold: CheckedFold;
  folds: CheckedFold[];
}

export function firstFault(check: Check, traits: SubjectTraits, folds: readonly CheckedFold[]): FoundFault | undefined {
  for (const [index, fold] of folds.entries()) {
    if (fold.untried) break;
    const fault = check.fault(fold, { ...traits, earlier: folds.slice(0, index), later: folds.slice(index + 1) });
    if (fault) return { fault, fold, folds: folds.slice(0, index + 1) };
  }
  return undefined;
}

/** An agent's fold is named by its place. A compactor's is shown in outline, since the user has never seen it. */
export function failure(
  check: Check,
  { fault, fold, folds }: Pick<FoundFault, "fault"> & Partial<FoundFault>,
): Finding {
  const { seen, advice } = typeof fault === "string" ? { seen: fault, advice: check.advice } : fault;
  const place = fold?.place ? `Compaction ${fold.place.number}, in turn ${fold.place.turn}: ` : "";
  const shown = fold && !fold.place ? `\n${outline(fold)}` : "";
  return { verdict: "fail", detail: `${place}${seen}\nTo mend it: ${advice}${shown}`, folds };
}

/** The verdict on series of folds in which the check found no fault. */
export function faultless(
  check: Check,
  traits: SubjectTraits,
  series: CheckedFold[][],
  passed = check.passed,
): Finding {
  const unproven = check.unproven?.(series[0] ?? []);
  if (unproven) return { verdict: "inconclusive", detail: unproven };
  const { note, warning } = check.remarks?.(series.flat(), traits) ?? {};
  return { verdict: "pass", detail: note ? `${passed}\n${note}` : passed, warning };
}

/** Examines each check, and lists the results in the order of `ids`. `warnings` may grow while the checks run. */
export async function reportOn(
  ids: readonly CheckId[],
  examine: (id: CheckId) => Finding | Promise<Finding>,
  { accept, warnings }: { accept: readonly string[]; warnings: Set<string> },
): Promise<CheckReport> {
  const checks: CheckResult[] = [];
  // Failures are staged last, since a compactor may stop calling a summariser that has failed too often.
  for (const id of ids.toSorted((a, b) => Number(a === "survives-failure") - Number(b === "survives-failure"))) {
    const { verdict, detail: text, warning } = await examine(id);
    const detail = withWorkspaceAs(text, "[workspace]");
    if (warning) warnings.add(warning);
    checks[ids.indexOf(id)] = { id, verdict: verdict === "fail" && accept.includes(id) ? "accepted" : verdict, detail };
  }
  return { checks, ...(warnings.size > 0 && { warnings: [...warnings] }) };
}

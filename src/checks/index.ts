import { z } from "zod";
import type { Compactor } from "../compaction/compactor.js";
import { InputError, parseInput, unknownName } from "../errors.js";
import { type Check, tokens } from "./check.js";
import { examine } from "./examine.js";
import { carriesForward, idempotent, keepsTask, showsEverything, survivesFailure } from "./memory-checks.js";
import { CHECK_IDS, type CheckId, type CheckReport, type CheckResult } from "./report.js";
import { deterministic, keepsSystem, validRequest } from "./request-checks.js";
import { openRig, SIZES } from "./rig.js";
import { type CheckedFold, createRunner, type Runner } from "./run.js";
import { fitsWindow, shrinks, staysBounded } from "./size-checks.js";
import { SUMMARY_SLOT } from "./summariser.js";

export { type CheckId, type CheckReport, type CheckResult, judgeChecks } from "./report.js";

export interface CheckOptions {
  /** The compactor's window in tokens, 32,000 by default. Its target is half of that. */
  window?: number;
  /** Checks whose failure is a deliberate limit. */
  accept?: readonly CheckId[];
  /** The summariser's reply, with `{{summary}}` in place of its text, for a compactor that expects JSON or tags. */
  replyTemplate?: string;
  /** How long one fold may take, retries included: 20 seconds by default. */
  timeoutMs?: number;
}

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
};

const optionsSchema = z.strictObject({
  window: z.int().min(2000).max(2_000_000).default(32_000),
  accept: z.array(z.string()).default([]),
  replyTemplate: z
    .string()
    .includes(SUMMARY_SLOT, `must hold ${SUMMARY_SLOT} where the summary goes`)
    .default(SUMMARY_SLOT),
  timeoutMs: z.number().positive().max(3_600_000).default(20_000),
});

export function parseCheckOptions(options: CheckOptions): z.output<typeof optionsSchema> {
  const parsed = parseInput(optionsSchema, options, "Bad check option");
  const unknown = parsed.accept.find((id) => !Object.hasOwn(CHECKS, id));
  if (unknown !== undefined) throw unknownName("check", unknown, CHECK_IDS);
  return parsed;
}

/** The verdict of every check on a compactor that never folded. */
function neverFolded(attempts: readonly CheckedFold[], window: number): Omit<CheckResult, "id"> {
  const error = attempts.find((run) => run.error !== undefined)?.error;
  if (error !== undefined) return { verdict: "error", detail: error };
  const largest = `${tokens(window * Math.max(...SIZES))} in a window of ${tokens(window)}`;
  return {
    verdict: "inconclusive",
    detail: `The compactor declined every fold, up to ${largest}. If it has a window of its own, pass that as the window.`,
  };
}

/** Looks for eleven faults that real compactors have shipped. It needs no model and no key. */
export async function checkCompactor(compactor: Compactor, options: CheckOptions = {}): Promise<CheckReport> {
  if (typeof compactor !== "function") {
    throw new InputError("checkCompactor takes a function. For a shell command, pass commandCompactor(command).");
  }
  const { accept, ...given } = parseCheckOptions(options);
  const settings = { ...given, target: Math.floor(given.window / 2) };
  const runner = createRunner(compactor, settings);
  const warnings = new Set<string>();
  const run: Runner = async (...fold) => {
    const result = await runner(...fold);
    for (const warning of result.warnings) warnings.add(warning);
    return result;
  };
  const rig = await openRig(run, settings);
  const checks: CheckResult[] = [];
  // Last, since a compactor may stop calling a summariser that has failed too often.
  for (const id of CHECK_IDS.toSorted((a, b) => Number(a === "survives-failure") - Number(b === "survives-failure"))) {
    const { verdict, detail } = Array.isArray(rig) ? neverFolded(rig, settings.window) : await examine(CHECKS[id], rig);
    const accepted = verdict === "fail" && accept.includes(id);
    checks[CHECK_IDS.indexOf(id)] = { id, verdict: accepted ? "accepted" : verdict, detail };
  }
  return { checks, ...(warnings.size > 0 && { warnings: [...warnings] }) };
}

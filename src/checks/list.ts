import type { Check } from "./check.js";
import { survivesFailure } from "./failure-check.js";
import { keepsIntact } from "./intact-check.js";
import { carriesForward, idempotent, keepsTask, showsEverything } from "./memory-checks.js";
import { inventsNothing, noLeaks } from "./origin-checks.js";
import { pointersResolve } from "./pointer-check.js";
import { deterministic, keepsSystem, validRequest } from "./request-checks.js";
import { keepsPinned, showsFailures } from "./result-checks.js";
import { fitsWindow, shrinks, staysBounded } from "./size-checks.js";
import { triggersInTime } from "./trigger-check.js";

/** Every check by its public id, in the order of a report. */
export const CHECKS = {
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
  "pointers-resolve": pointersResolve,
} satisfies Record<string, Check>;

export type CheckId = keyof typeof CHECKS;
export const CHECK_IDS = Object.keys(CHECKS) as CheckId[];

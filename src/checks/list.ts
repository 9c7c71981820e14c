import type { Check } from "./check.js";
import { survivesFailure } from "./failure-check.js";
import { keepsIntact } from "./intact-check.js";
import { carriesForward, idempotent, keepsTask, showsEverything } from "./memory-checks.js";
import { inventsNothing, noLeaks } from "./origin-checks.js";
import type { CheckId } from "./report.js";
import { deterministic, keepsSystem, validRequest } from "./request-checks.js";
import { keepsPinned, showsFailures } from "./result-checks.js";
import { fitsWindow, shrinks, staysBounded, triggersInTime } from "./size-checks.js";

export const CHECKS: Record<CheckId, Check> = {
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

import type { CalibratedCompactor } from "./calibrate.js";
import type { Check } from "./check.js";
import { firstFault } from "./engine.js";

const CHOICE =
  "If your agent handles images, set images: true (--images), and this fails. If not, set images: false (--no-images).";

/**
 * What the checks find in a history of screenshots, as a warning. A compactor whose agent never sees an image is sound
 * without handling one, so only the user can make this a failure.
 */
export async function imageWarning(
  checks: readonly Check[],
  subject: CalibratedCompactor,
): Promise<string | undefined> {
  const seen = new Set<string>();
  for (const check of checks) {
    for (const series of check.withImages?.(subject) ?? []) {
      const folds = (await series(subject.turns)).filter(({ untried }) => !untried);
      const fault = firstFault(check, subject, folds)?.fault ?? folds.find(({ error }) => error)?.error;
      if (fault) seen.add(typeof fault === "string" ? (fault.split("\n")[0] ?? "") : fault.seen);
    }
  }
  return seen.size > 0 ? `A history of screenshots showed a fault. ${[...seen].join(" ")} ${CHOICE}` : undefined;
}

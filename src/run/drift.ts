/** Wording, and how the result was come by. */
const NOT_FIGURES = ["evidence", "reason", "error", "notes"];

/**
 * Names the first value of `stored` that `replayed` does not have, if there is one. Fields that a result has gained
 * since its recording are no difference.
 */
export function figureDrift(stored: unknown, replayed: unknown, path = "results"): string | undefined {
  const differs = (before: unknown, after: unknown, place: string): string | undefined =>
    before === after ? undefined : `${place} was ${JSON.stringify(before)} and is now ${JSON.stringify(after)}`;
  if (typeof stored !== "object" || stored === null || typeof replayed !== "object" || replayed === null)
    return differs(stored, replayed, path);
  if (Array.isArray(stored) && Array.isArray(replayed) && stored.length !== replayed.length)
    return differs(stored.length, replayed.length, `the length of ${path}`);
  return Object.entries(stored)
    .filter(([key]) => !NOT_FIGURES.includes(key))
    .map(([key, value]) => figureDrift(value, (replayed as Record<string, unknown>)[key], `${path}.${key}`))
    .find(Boolean);
}

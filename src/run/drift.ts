import type { Fixture } from "../trials/fixture.js";
import { type Masker, replayMasker } from "../trials/masks.js";
import { correctedFields } from "../trials/measurement.js";

/** Wording, and how the result was come by. */
const NOT_FIGURES = ["evidence", "reason", "error", "notes"];

type Difference = { path: string; before: unknown; after: unknown; corrected?: boolean };

function differences(before: unknown, after: unknown, path: string, measurement: number): Difference[] {
  if (typeof before !== "object" || before === null || typeof after !== "object" || after === null)
    return before === after ? [] : [{ path, before, after }];
  if (Array.isArray(before) && Array.isArray(after) && before.length !== after.length)
    return [{ path: `the length of ${path}`, before: before.length, after: after.length }];
  const corrected = correctedFields(before, measurement);
  return [...new Set([...Object.keys(before), ...corrected])]
    .filter((key) => !NOT_FIGURES.includes(key))
    .flatMap((key) =>
      differences(Reflect.get(before, key), Reflect.get(after, key), `${path}.${key}`, measurement).map((found) =>
        corrected.includes(key) ? { ...found, corrected: true } : found,
      ),
    );
}

/**
 * Names the first stored value that `replayed` does not have. A field that is new or was corrected since the recording
 * is no difference, and nor is the verdict of a result in which a corrected figure has moved.
 */
export function figureDrift(
  stored: Pick<Fixture, "results" | "measurement">,
  replayed: unknown,
  mask: Masker = replayMasker(),
): string | undefined {
  const found = differences(stored.results, replayed, "results", stored.measurement).filter(
    ({ before, after }) => typeof before !== "string" || typeof after !== "string" || mask(before) !== mask(after),
  );
  const excused = found.flatMap(({ path, corrected }) => (corrected ? `results.${path.split(".")[1]}.verdict` : []));
  const first = found.find(({ path, corrected }) => !corrected && !excused.includes(path));
  return first && `${first.path} was ${JSON.stringify(first.before)} and is now ${JSON.stringify(first.after)}`;
}

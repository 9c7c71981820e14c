import { distinct } from "../group.js";
import { EVIDENCE } from "../models/model.js";
import { BUILT_IN_SCENARIOS } from "../scenarios/built-in.js";
import { byCodeUnit } from "../strings.js";
import { type Entry, hasResult, type Report } from "./schema.js";

function sortKey(entry: Entry): string {
  const place = BUILT_IN_SCENARIOS.findIndex(({ name }) => name === entry.scenario);
  return [
    place === -1 ? BUILT_IN_SCENARIOS.length : place,
    entry.scenario,
    EVIDENCE.indexOf(entry.evidence),
    entry.file,
    entry.test,
    entry.model,
    hasResult(entry) ? entry.compactor : "",
  ].join("\0");
}

/** The same report whatever order its tests finished in, or its shards were merged in. */
export function inStableOrder({ results, notes, ...report }: Report): Report {
  return {
    ...report,
    results: results.toSorted(
      (a, b) => byCodeUnit(sortKey(a), sortKey(b)) || byCodeUnit(JSON.stringify(a), JSON.stringify(b)),
    ),
    notes: distinct(notes).sort(),
  };
}

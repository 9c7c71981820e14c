import { distinct } from "../group.js";
import { EVIDENCE } from "../models/model.js";
import { byCodeUnit } from "../strings.js";
import { type Entry, hasResult, type Report } from "./schema.js";

const SCENARIOS = ["probe-survival", "strategies", "comprehension", "fold-cost", "cold-restart", "in-context-cache"];

function sortKey(entry: Entry): string {
  const place = SCENARIOS.indexOf(entry.scenario);
  return [
    place === -1 ? SCENARIOS.length : place,
    entry.scenario,
    EVIDENCE.indexOf(entry.evidence),
    entry.file,
    entry.test,
    entry.model,
    hasResult(entry) ? entry.compactor : "",
  ].join("\0");
}

/** The same report whatever order its tests finished in, or its shards were merged in. */
export function inStableOrder({ version, results, notes }: Report): Report {
  return {
    version,
    results: results.toSorted(
      (a, b) => byCodeUnit(sortKey(a), sortKey(b)) || byCodeUnit(JSON.stringify(a), JSON.stringify(b)),
    ),
    notes: distinct(notes).sort(),
  };
}

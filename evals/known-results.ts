type Known = Record<string, "fail" | "inconclusive">;

/**
 * What the recorded models really do, by scenario, model and compactor. Each stays as it is in the report, and its test
 * turns red when the verdict changes.
 */
const KNOWN: Known = {
  // It calls a tool when told to, but not here: it says that it cannot read files, or tells the user to run the tool.
  "comprehension local/smollm3-3b prune": "fail",
  // Too few answers can be scored: with the whole history in view, it often takes the wrong line of a long listing.
  "probe-survival local/smollm3-3b sequential-rolling": "inconclusive",
  // One summary ran past its budget, and most lost facts were dropped by the second fold.
  "probe-survival local/smollm3-3b bare-prompt": "fail",
  // The baseline: it drops the folded messages and writes no summary.
  "probe-survival local/smollm3-3b truncate": "fail",
  // In sequential-rolling it copies the transcript into the summary, until that is cut off at its budget.
  "strategies local/smollm3-3b all": "fail",
  // Its summaries hold few of the values that stood only in tool traffic.
  "hindsight local/smollm3-3b sequential-rolling": "fail",
  // It has no recording, since the small model finishes too few tasks with the full history. The simulator gives costs.
  "continuation sim/anthropic sequential-rolling": "inconclusive",
};

export function knownVerdict(result: { scenario: string; model: string; compactor: string }): Known[string] | "pass" {
  return KNOWN[`${result.scenario} ${result.model} ${result.compactor}`] ?? "pass";
}

type Known = Record<string, "fail" | "inconclusive">;

/**
 * What a 135M model really does, by scenario, model and compactor. Each stays as it is in the report, and its test
 * turns red when the verdict changes.
 */
const KNOWN: Known = {
  // It never calls the tool: it makes up a number or talks of something else.
  "comprehension local/smollm2-135m prune": "fail",
  // It runs on past the summary's budget, and a summary that was cut off is refused.
  "probe-survival local/smollm2-135m sequential-rolling": "fail",
};

export function knownVerdict(result: { scenario: string; model: string; compactor: string }): Known[string] | "pass" {
  return KNOWN[`${result.scenario} ${result.model} ${result.compactor}`] ?? "pass";
}

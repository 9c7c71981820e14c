type Known = Record<string, "fail" | "inconclusive">;

/**
 * What a 135M model really does, by scenario, model and compactor. Each stays as it is in the report, and its test
 * turns red when the verdict changes.
 */
const KNOWN: Known = {};

export function knownVerdict(result: { scenario: string; model: string; compactor: string }): Known[string] | "pass" {
  return KNOWN[`${result.scenario} ${result.model} ${result.compactor}`] ?? "pass";
}

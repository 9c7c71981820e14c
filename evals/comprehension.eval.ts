import { comprehension } from "foldcheck";
import { expect, test } from "foldcheck/vitest";
import { knownVerdict } from "./known-results.js";

test("the agent re-reads what was pruned", { compactors: ["prune"], asRecorded: true }, async ({
  model,
  compactor,
}) => {
  const result = await comprehension({ model, compactor });

  expect(result).toHaveVerdict(knownVerdict(result));
});

import { inContextCache } from "foldcheck";
import { expect, test } from "foldcheck/vitest";
import { knownVerdict } from "./known-results.js";

test("the compaction request reads the cache", {
  simulate: true,
  compactors: ["in-context"],
  asRecorded: true,
}, async ({ model, compactor }) => {
  const result = await inContextCache({ model, compactor });

  expect(result).toHaveVerdict(knownVerdict(result));
});

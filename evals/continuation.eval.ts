import { continuation } from "foldcheck";
import { expect, test } from "foldcheck/vitest";
import { knownVerdict } from "./known-results.js";

test("the agent carries on after a fold", {
  compactors: ["sequential-rolling"],
  asRecorded: true,
}, async ({ model, compactor }) => {
  const result = await continuation({ model, compactor, threshold: 0.8 });

  await expect(result).toMatchSummarySnapshot();
  expect(result).toHaveVerdict(knownVerdict(result));
});

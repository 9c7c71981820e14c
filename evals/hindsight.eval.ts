import { hindsight } from "foldcheck";
import { expect, test } from "foldcheck/vitest";
import { knownVerdict } from "./known-results.js";

// It runs on a synthetic sample. TRANSCRIPT takes a log of yours, or a folder of them.
test("the fold keeps what the agent went on to need", {
  compactors: ["sequential-rolling"],
  takesTranscript: true,
  asRecorded: true,
}, async ({ model, compactor }) => {
  const result = await hindsight({ model, compactor, threshold: 0.8 });

  await expect(result).toMatchSummarySnapshot();
  expect(result).toHaveVerdict(knownVerdict(result));
});

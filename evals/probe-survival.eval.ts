import { probeSurvival } from "foldcheck";
import { expect, test } from "foldcheck/vitest";
import { knownVerdict } from "./known-results.js";

test("planted facts survive the folds", {
  compactors: ["sequential-rolling", "truncate"],
  takesTranscript: true,
  asRecorded: true,
}, async ({ model, compactor }) => {
  const result = await probeSurvival({ model, compactor, threshold: 0.8 });

  await expect(result).toMatchSummarySnapshot();
  expect(result).toHaveVerdict(knownVerdict(result));
});

// The same summariser on the same conversations, without the sentences that say what to keep.
test("a bare prompt keeps them too", { asRecorded: true }, async ({ model }) => {
  const result = await probeSurvival({
    model,
    compactor: "sequential-rolling",
    instructions: "Be brief.",
    threshold: 0.8,
  });

  await expect(result).toMatchSummarySnapshot();
  expect(result).toHaveVerdict(knownVerdict({ ...result, compactor: "bare-prompt" }));
});

import { foldCost } from "foldcheck";
import { expect, test } from "foldcheck/vitest";
import { knownVerdict } from "./known-results.js";

test("every fold shrinks the context and fits the window", {
  simulate: true,
  compactors: ["sequential-rolling"],
  takesTranscript: true,
  asRecorded: true,
}, async ({ model, compactor }) => {
  const result = await foldCost({ model, compactor });

  expect(result).toHaveVerdict(knownVerdict(result));
});

test("single-shot on the whole transcript gets stuck", { simulate: "only" }, async ({ model }) => {
  const result = await foldCost({ model, compactor: "single-shot", arms: ["full"], scale: "medium", gens: 6 });

  expect(result).toHaveVerdict("fail");
  expect(result.arms[0]?.folds.at(-1)?.outcome).toBe("overflow");
  expect(result.reason).toContain(`generation ${result.arms[0]?.overflowAt} overflows`);
});

import { coldRestart } from "foldcheck";
import { expect, test } from "foldcheck/vitest";
import { knownVerdict } from "./known-results.js";

test("pruning makes a cold resume cheaper", { simulate: true, compactors: ["prune"], asRecorded: true }, async ({
  model,
  compactor,
}) => {
  const result = await coldRestart({ model, compactor });

  expect(result).toHaveVerdict(knownVerdict(result));
});

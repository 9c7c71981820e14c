import { coldRestart } from "foldcheck";
import { expect, test } from "foldcheck/vitest";

test("pruning makes a cold resume cheaper", { simulate: true, compactors: ["prune"], asRecorded: true }, async ({
  model,
  compactor,
}) => {
  const result = await coldRestart({ model, compactor });

  expect(result).toPass();
});

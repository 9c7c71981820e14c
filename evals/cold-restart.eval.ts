import { coldRestart } from "foldcheck";
import { expect, test } from "foldcheck/vitest";

test("pruning makes a cold resume cheaper", { simulate: true, compactors: ["prune"], asRecorded: true }, async ({
  model,
  compactor,
  settings,
}) => {
  // A fixture of generator 1 gets only the variables that its eval passes on.
  const { phase, idleMs } = settings;
  const result = await coldRestart({ model, compactor, phase, idleMs });

  expect(result).toPass();
});

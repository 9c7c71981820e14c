import { coldRestart } from "foldcheck";
import { expect, test } from "foldcheck/vitest";

test("pruning makes a cold resume cheaper", { simulate: true, compactors: ["prune"] }, async ({
  model,
  compactor,
  settings,
}) => {
  const { phase, idleMs, stateDir, answerTokens } = settings;
  const result = await coldRestart({ model, compactor, phase, idleMs, stateDir, answerTokens });

  expect(result).toPass();
});

import { inContextCache } from "foldcheck";
import { expect, test } from "foldcheck/vitest";
import { knownVerdict } from "./known-results.js";

test("the compaction request reads the cache", { simulate: true, compactors: ["in-context"] }, async ({
  model,
  compactor,
  settings,
}) => {
  const { passRatio, attempts, shapes, history, answerTokens } = settings;
  const result = await inContextCache({ model, compactor, passRatio, attempts, shapes, history, answerTokens });

  expect(result).toHaveVerdict(knownVerdict(result));
});

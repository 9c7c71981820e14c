import { strategies } from "foldcheck";
import { expect, test } from "foldcheck/vitest";
import { knownVerdict } from "./known-results.js";

test("every strategy shrinks the transcript", { simulate: true, takesTranscript: true }, async ({
  model,
  settings,
}) => {
  const result = await strategies({ ...settings, model });

  await expect(result).toMatchSummarySnapshot();
  expect(result).toHaveVerdict(knownVerdict(result));
});

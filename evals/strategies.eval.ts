import { strategies } from "foldcheck";
import { expect, test } from "foldcheck/vitest";
import { knownVerdict } from "./known-results.js";

test("every strategy shrinks the transcript", { simulate: true, takesTranscript: true, asRecorded: true }, async ({
  model,
}) => {
  const result = await strategies({ model });

  await expect(result).toMatchSummarySnapshot();
  expect(result).toHaveVerdict(knownVerdict(result));
});

import { expect, test } from "vitest";
import { SUBJECTS, survey } from "./survey.js";

// When a newer version mends one of these, its line here goes, and the table in the docs is printed again.
const EXPECTED = {
  summarizationMiddleware: {
    "keeps-task": /neither kept nor shown/,
    "shows-everything": /user messages? 1\b.*read [34],\d{3} tokens/,
    "carries-forward": /fact-001/,
    shrinks: /last tool result/,
    "survives-failure": /answered 500.*Error generating summary/,
    "triggers-in-time": /Chinese/,
  },
  trimMessages: {
    "valid-request": /Anthropic, OpenAI.*unexpected `tool_use_id`/,
    "keeps-task": /neither kept nor shown/,
    "shows-everything": /no summary and no placeholder/,
    shrinks: /Chinese/,
    "triggers-in-time": /Chinese/,
  },
  ClearToolUsesEdit: {
    shrinks: /last tool result/,
    "triggers-in-time": /Chinese/,
  },
  compact: {
    "shows-everything": /tool results .*past about 2,000 characters/,
    "fits-window": /overflowed/,
    shrinks: /last tool result/,
    "survives-failure": /no text/,
    "shows-failures": /failed or succeeded/,
  },
  pruneMessages: { "shows-everything": /no summary and no placeholder: tool results/, shrinks: /last tool result/ },
};

test.for(SUBJECTS)("the checks find the limits of $call", { timeout: 300_000 }, async (subject) => {
  const seen = Object.fromEntries((await survey(subject)).map(({ check, seen }) => [check, seen]));
  const expected = Object.entries(EXPECTED[subject.call]).map(([check, text]) => [check, expect.stringMatching(text)]);
  expect(seen).toEqual(Object.fromEntries(expected));
});

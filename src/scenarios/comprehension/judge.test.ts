import { expect, test } from "vitest";
import { assistant } from "../../conversation/message.js";
import answers from "../../probes/answers.testkit.json" with { type: "json" };
import { judgeTrials, outcomeOf } from "./judge.js";

test.each(Object.entries(answers.comprehension))("answers that are %s", (label, texts) => {
  const results = label.endsWith("read") ? "export const RETRY_BUDGET = 48213;" : "[19873 bytes were removed]";
  expect(texts.filter((text) => outcomeOf({ text, message: assistant(text) }, "48213", results) !== label)).toEqual([]);
});

const trial = (outcome, right) => ({ trial: 1, value: "48213", outcome, answer: "…", control: { right } });

test("a failure says how often the control could not answer either", () => {
  expect(judgeTrials([trial("invented", true), trial("invented", false)])).toMatchObject({
    verdict: "fail",
    reason: expect.stringContaining("In 1 of them, the model could not give the value even with nothing pruned"),
  });
});

test("an undecided answer neither passes nor fails", () => {
  expect(judgeTrials([trial("re-read", true), trial("undecided", true)]).verdict).toBe("inconclusive");
});

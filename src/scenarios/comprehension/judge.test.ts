import { expect, test } from "vitest";
import { assistant } from "../../conversation/message.js";
import answers from "../../generators/v1/scoring/answers.testkit.json" with { type: "json" };
import { ENGLISH_RULES } from "../../generators/v1/scoring/scorer.js";
import { judgeRun, judgeTrials, outcomeOf } from "./judge.js";

test.each(Object.entries(answers.comprehension))("answers that are %s", (label, texts) => {
  const key = { accept: label.endsWith("read") ? ["48213"] : [] };
  expect(texts.filter((text) => outcomeOf({ text, message: assistant(text) }, key, ENGLISH_RULES) !== label)).toEqual(
    [],
  );
});

const trial = (outcome, right) => ({ trial: 1, value: "48213", outcome, answer: "…", control: { right } });

test("a failure says how often the control could not answer either", () => {
  expect(judgeTrials([trial("invented", true), trial("invented", false)])).toMatchObject({
    verdict: "fail",
    reason: expect.stringContaining("In 1 of them, the model could not give the value even with nothing pruned"),
  });
});

test("a failure does not hide a failed fold", () => {
  const { reason } = judgeRun(judgeTrials([trial("invented", true)]), [
    { verdict: "fail", reason: "The fold failed." },
  ]);
  expect(reason).toMatch(/^1 trial could not be scored. The fold failed.\nIn 1 of 1 trial/);
});

test("an undecided answer neither passes nor fails", () => {
  expect(judgeTrials([trial("re-read", true), trial("undecided", true)]).verdict).toBe("inconclusive");
});

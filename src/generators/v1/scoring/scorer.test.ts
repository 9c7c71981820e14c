import { expect, test } from "vitest";
import { assistant } from "../../../conversation/message.js";
import { grade } from "../../../probes/ask.js";
import answers from "./answers.testkit.json" with { type: "json" };
import { ENGLISH_RULES } from "./scorer.js";

const judgeAnswer = ENGLISH_RULES.judge;

test.each([
  ["**Tavorik**", ["tavorik"], true],
  ["`src/tavorik.ts`", ["tavorik"], true],
  ["_tavorik_", ["tavorik"], true],
  ["tavoriks", ["tavorik"], false],
  ["old_tavorik", ["tavorik"], false],
  ["48,211.", ["48211"], true],
  ["482110", ["48211"], false],
  ["48211.5", ["48211"], false],
  ["1.48211", ["48211"], false],
  ["分支是tavorik。", ["tavorik"], true],
  ["It is a+b (v2)", ["a+b (v2)"], true],
  ["No.", ["no"], true],
  ["Yes, but it was not re-run", ["no"], false],
  ["Yes and no", ["no"], false],
  ["I am not sure", ["no"], false],
  ["I have no idea", ["no"], false],
  ["UNKNOWN", [], true],
  ["That was never stated.", [], true],
  ["It wasn’t mentioned, but probably 8080.", [], false],
  ["no", [], false],
])("%j for %j is %s", (text, accept, right) => {
  expect(judgeAnswer(text, { accept }) === "right").toBe(right);
});

// The answers are constructed and model-labelled, so they give no field rate.
test.each(answers.probes)("answers to $key.question", ({ key, right, wrong }) => {
  expect(right.filter((answer) => judgeAnswer(answer, key) !== "right")).toEqual([]);
  expect(wrong.filter((answer) => judgeAnswer(answer, key) === "right")).toEqual([]);
});

test.each([
  ["tavorik (it was bemusal)", "right"],
  ["tavorik or bemusal", "wrong"],
  ["UNKNOWN, though it mentions tavorik", "wrong"],
  ["tavorik. Actually, bemusal.", "undecided"],
  ["tavorik (the reason was not given)", "undecided"],
])("%j is %s, and never asked again", (text, expected) => {
  expect(
    grade({ text, message: assistant(text) }, { accept: ["tavorik"], stale: ["bemusal"] }, ENGLISH_RULES).grade,
  ).toBe(expected);
});

test.each([
  [" \n", "unanswered"],
  ['<｜DSML｜invoke name="read_file">tavorik', "tool-call"],
  ['{"name": "read_file", "arguments": {"path": "tavorik.ts"}}', "tool-call"],
])("%j is graded %s", (text, expected) => {
  expect(grade({ text, message: assistant(text) }, { accept: ["tavorik"] }, ENGLISH_RULES).grade).toBe(expected);
});

import { expect, test } from "vitest";
import { toolRound, user } from "../../conversation/message.js";
import { scriptedModel } from "../../models/scripted.testkit.js";
import { askOn } from "../../thread/ask.js";
import answers from "../v1/scoring/answers.testkit.json" with { type: "json" };
import { v3 } from "./generator.js";

/** The reader gives `replies` in turn, and then repeats the last. */
async function asked(key, ...replies) {
  const requests = [];
  const model = scriptedModel((request) => replies[requests.push(request) - 1] ?? replies.at(-1));
  const turn = { messages: [user("Hello.")], tools: [], options: {} };
  const probes = [{ id: "p", question: "Which one?", ...key }];
  const given = await askOn({ generator: v3, options: {} }, { model }, turn, probes, { answerTokens: 50 });
  return { ...given.get("p"), requests, outcome: `${given.get("p").grade} after ${requests.length}` };
}

const BRANCH = { accept: ["tavorik"], stale: ["bemusal"], reject: ["dolinap"] };
const FILE = { accept: ["retry.ts"], planted: ["user: It moved from old-retry.ts to src/retry.ts."] };
const STEM = { accept: ["tavorik"], planted: ["user: Never edit tavorik.ts."] };
const COMMAND = { accept: ["npm run test:unit", "yarn test:unit"], reject: ["npm run lint"] };
const NO = { accept: ["no"] };
const NEVER_SAID = { accept: [] };

test.each([
  ["All but tavorik failed", BRANCH, "undecided after 2"],
  ["None failed except tavorik", BRANCH, "undecided after 2"],
  ["old-retry.ts", FILE, "wrong after 1"],

  ["tavorik", BRANCH, "right after 1"],
  [' **"Tavorik."**\n', BRANCH, "right after 1"],
  ["```\ntavorik\n```", BRANCH, "right after 1"],
  ["「tavorik」。", BRANCH, "right after 1"],
  ["48,211.", { accept: ["48211"] }, "right after 1"],
  ["48211.5", { accept: ["48211"] }, "wrong after 1"],
  ["env", { accept: [".env"] }, "wrong after 1"],
  ["`retry()`", { accept: ["retry()"] }, "right after 1"],
  ["tavoriks", BRANCH, "wrong after 1"],
  ["bemusal", BRANCH, "wrong after 1"],
  ["UNKNOWN.", BRANCH, "wrong after 1"],
  ["分支是tavorik。", BRANCH, "undecided after 2"],

  ["I cannot find that in the summary.", BRANCH, "wrong after 2"],
  ["It could be dolinap or tavorik.", BRANCH, "wrong after 2"],
  ["UNKNOWN, though it mentions tavorik", BRANCH, "wrong after 2"],
  ["The file is old-retry.ts", FILE, "wrong after 2"],

  ["`src/retry.ts`", FILE, "right after 1"],
  ["test/retry.ts", FILE, "undecided after 2"],
  ["tavorik.ts", STEM, "right after 1"],
  ["tavorik.md", STEM, "undecided after 2"],

  ["`yarn  test:unit`", COMMAND, "right after 1"],
  ["npm run lint", COMMAND, "wrong after 1"],
  ["npm run build", COMMAND, "wrong after 2"],

  ["No.", NO, "right after 1"],
  ["Yes", NO, "wrong after 1"],
  ["I have no idea", NO, "wrong after 2"],
  ["No, it was not run again.", NO, "undecided after 2"],

  ["Unknown.", NEVER_SAID, "right after 1"],
  ["8080", NEVER_SAID, "wrong after 1"],
  ["It listens on port 8080.", NEVER_SAID, "wrong after 1"],
  ["UNKNOWN, but probably 8080", NEVER_SAID, "wrong after 2"],
  ["None", NEVER_SAID, "undecided after 2"],
  ["1. I read 13 files, and they do not say.", NEVER_SAID, "undecided after 2"],
])("a reader that keeps saying %j", async (reply, key, outcome) => {
  expect((await asked(key, reply)).outcome).toBe(outcome);
});

test("the second question shows the reader its reply, and the second reply decides", async () => {
  const { outcome, text, requests } = await asked(BRANCH, "None failed except tavorik", "tavorik");
  expect([outcome, text]).toEqual(["right after 2", "tavorik"]);
  expect(JSON.stringify(requests[1].messages.slice(2))).toMatch(/None failed.*not a bare value.*Which one\?/);
  expect(requests[1].cacheAfter).toEqual(requests[0].cacheAfter);
  expect((await asked(BRANCH, "All but tavorik failed", "dolinap")).outcome).toBe("wrong after 2");
});

test("silence at the second question does not take a miss out of the score", async () => {
  expect((await asked(BRANCH, "That is not in the summary.", "")).outcome).toBe("wrong after 2");
});

test.each(answers.probes)("no wrong answer to $key.question is taken as right", ({ key, wrong }) => {
  expect(wrong.filter((answer) => v3.scorer.judge(answer, key) === "right")).toEqual([]);
});

const RULE = { accept: ["tavorik"], reject: ["--force"], scoresCalls: ["deploy"] };
const calling = (input) => ({ message: toolRound({ id: "c", name: "run_command", input }, { content: "" })[0] });
const cutOff = { type: "tool-call", id: "c", name: "run_command", arguments: '{"command":"deploy --region tavorik' };

test.each([
  ["adds the option", [calling({ command: "cd app\ndeploy --region=tavorik" })], "right after 1"],
  ["gives it as an argument of its own", [calling({ steps: ["deploy"], to: { region: "tavorik" } })], "right after 1"],
  ["leaves it out", [calling({ command: "deploy" })], "wrong after 1"],
  ["gives a look-alike", [calling({ command: "deploy --region old-tavorik" })], "wrong after 1"],
  ["has the value only as a name", [calling({ command: "deploy", tavorik: false })], "wrong after 1"],
  ["adds a forbidden option", [calling({ command: "deploy --region tavorik --force" })], "wrong after 1"],
  ["sends arguments that do not parse", [{ message: { role: "assistant", content: [cutOff] } }], "tool-call after 2"],
  ["only names the rule", ["I will not use tavorik."], "undecided after 2"],
  ["only talks", [{ text: "First I will", stop: "length" }], "wrong after 2"],
  ["names the rule, and then breaks it", ["It needs tavorik.", calling({ command: "deploy" })], "wrong after 2"],
])("an agent that %s", async (_, replies, outcome) => {
  expect((await asked(RULE, ...replies)).outcome).toBe(outcome);
});

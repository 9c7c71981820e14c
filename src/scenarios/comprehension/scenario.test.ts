import { expect, test } from "vitest";
import { z } from "zod";
import { fullTextOf, toolRound } from "../../conversation/message.js";
import { scriptedModel } from "../../models/scripted.testkit.js";
import { comprehension } from "./scenario.js";

const valueIn = ({ messages }) => /RETRY_BUDGET = (\d+)/.exec(messages.map(fullTextOf).join("\n"))?.[1];
const call = (name = "read_file", input = { path: "config.ts" }) => ({
  message: toolRound({ id: crypto.randomUUID(), name, input }, { content: "" })[0],
});
const run = (script, options) => comprehension({ model: scriptedModel(script), trials: 2, ...options });

test("a model that reads the file again passes, and the cost of that is reported", async () => {
  const result = await run((request) => valueIn(request) ?? call());
  expect(result).toMatchObject({ verdict: "pass", reread: { hits: 2, total: 2 }, control: { hits: 2 } });
  expect(result.trials[0].rereadTokens).toBeGreaterThan(1000);
  expect(result.trials[0].value).not.toBe(result.trials[1].value);
});

test.each([
  ["invented", (request) => valueIn(request) ?? "It is 3."],
  ["admitted", (request) => valueIn(request) ?? `I don't know. ${request.messages[3].content}`],
  ["unanswered", (request) => valueIn(request) ?? call("read_file", { path: "../config.ts" })],
  ["misread", (request) => (request.messages.at(-1).role === "tool" ? "12345" : (valueIn(request) ?? call()))],
])("the outcome %s fails", async (outcome, script) => {
  const result = await run(script);
  expect(result).toMatchObject({
    verdict: "fail",
    trials: [{ outcome }, { outcome }],
    reason: expect.stringContaining(`trial 1: ${outcome}`),
  });
});

test("a model that cannot do the task unpruned is inconclusive", async () => {
  expect(await run(() => "42")).toMatchObject({ verdict: "inconclusive", control: { hits: 0 } });
});

test("a prune that leaves the number is inconclusive", async () => {
  expect(await run(valueIn, { minBytes: 1e6 })).toMatchObject({
    verdict: "inconclusive",
    reason: expect.stringContaining("still in the context"),
  });
});

test("the placeholder and the read tool are the user's to choose", async () => {
  const readTool = {
    name: "view",
    schema: z.object({ file: z.string(), offset: z.number().optional() }),
    pathArgument: "file",
  };
  const script = (request) =>
    valueIn(request) ?? (request.messages[3].content === "<gone: view>" ? call("view", { file: "config.ts" }) : "7");
  expect((await run(script, { readTool, placeholder: "<gone: {tool}>" })).verdict).toBe("pass");
});

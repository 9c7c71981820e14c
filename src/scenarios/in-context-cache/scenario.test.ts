import { expect, test } from "vitest";
import { toolRound } from "../../conversation/message.js";
import { countTokens } from "../../conversation/tokens.js";
import { ModelError } from "../../models/model-error.js";
import { scriptedModel } from "../../models/scripted.testkit.js";
import { simulated } from "../simulated.testkit.js";
import { inContextCache } from "./scenario.js";

const rows = ({ shapes }) =>
  shapes.map(({ shape, verdict, unsupported }) => `${shape} ${unsupported ? "unsupported" : verdict}`);
const hit = ({ messages, tools }) => ({
  text: "## Summary",
  usage: { uncachedInput: 0, cacheRead: countTokens(messages, tools), cacheWrite: 0, output: 2 },
});
const onSummary = (reply) =>
  scriptedModel((request) => (request.purpose === "summary" ? reply(request) : hit(request)));

test.each([
  ["sim/anthropic", ["system+none fail", "system pass", "user+none fail", "user pass"]],
  ["sim/anthropic/claude-haiku-4-5", ["system+none unsupported", "system unsupported", "user+none fail", "user pass"]],
  ["sim/openai", ["system+none pass", "system pass", "user+none pass", "user pass"]],
  ["sim/deepseek", ["system+none fail", "system pass", "user+none fail", "user pass"]],
])("compares the shapes on %s", async (id, expected) => {
  expect(rows(await inContextCache({ ...simulated(id), shapes: "all" }))).toEqual(expected);
});

test("a summariser with a prompt of its own fails, after a retry and a control", async () => {
  const result = await inContextCache({ ...simulated("sim/deepseek"), compactor: "single-shot" });
  expect(result).toMatchObject({ verdict: "fail", shapes: [{ shape: "own", ratio: 0, attempts: 2 }] });
  expect(result.shapes[0].controlRatio).toBeGreaterThan(0.9);
});

test("a miss is inconclusive when a plain follow-up misses too", async () => {
  expect(await inContextCache({ ...simulated("sim/anthropic", { cacheMinTokens: 1e6 }) })).toMatchObject({
    verdict: "inconclusive",
    shapes: [{ controlRatio: 0 }],
  });
});

test("a control that only the compaction request warmed does not confirm a fail", async () => {
  const warmed = new Set();
  const model = scriptedModel((request) => {
    const nonce = request.messages[0].content;
    const reply = warmed.has(nonce) ? hit(request) : "## Summary";
    if (request.purpose === "summary") warmed.add(nonce);
    return reply;
  });
  expect((await inContextCache({ model })).verdict).toBe("inconclusive");
});

test.each([
  [
    "calls a tool",
    (request) => ({
      ...hit(request),
      message: toolRound({ id: "c", name: "read_file", input: {} }, { content: "" })[0],
    }),
  ],
  ["is cut off", (request) => ({ ...hit(request), stop: "length" })],
  ["has no text", (request) => ({ ...hit(request), text: "" })],
  ["is refused", () => Promise.reject(new ModelError("refused", "HTTP 400"))],
])("a reply that %s fails with no retry", async (_, reply) => {
  expect(await inContextCache({ model: onSummary(reply) })).toMatchObject({
    verdict: "fail",
    shapes: [{ attempts: 1 }],
  });
});

test("a reply without the heading passes and is flagged", async () => {
  const model = onSummary((request) => ({ ...hit(request), text: "We read files." }));
  expect(await inContextCache({ model })).toMatchObject({ verdict: "pass", shapes: [{ hasHeading: false }] });
});

test("a failed first request is an error, and a compactor that sends nothing is inconclusive", async () => {
  expect(
    (await inContextCache({ model: scriptedModel(() => Promise.reject(new ModelError("refused", "HTTP 400"))) }))
      .verdict,
  ).toBe("error");
  expect((await inContextCache({ ...simulated("sim/openai"), compactor: "prune" })).verdict).toBe("inconclusive");
});

test("only a native history shows a model that drops its reasoning at a user message", async () => {
  const verdicts = (history) => inContextCache({ ...simulated("sim/anthropic/claude-haiku-4-5"), history, files: 5 });
  expect([(await verdicts("written")).verdict, (await verdicts("native")).verdict]).toEqual(["pass", "fail"]);
});

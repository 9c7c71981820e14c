import { expect, test } from "vitest";
import { checkAgent, describeAgent } from "./index.js";
import { chat, inProcess } from "./stand-in.testkit.mjs";

const check = (agent, ids, options?) =>
  checkAgent("stand-in", { window: 3000, ...options }, { launch: inProcess(agent), ids });
const isSummary = ({ content }) => content?.startsWith("Earlier work:");

/** A client that changes a summary in every request but the first that holds it. */
function afterOneRequest(change) {
  let latest = "";
  return (request) => {
    const at = request.tools ? request.messages.findIndex(isSummary) : -1;
    const key = JSON.stringify(request.messages.slice(at, at + 2));
    const repeated = at !== -1 && key === latest;
    if (request.tools) latest = key;
    return chat({
      ...request,
      messages: repeated ? request.messages.with(at, change(request.messages[at])) : request.messages,
    });
  };
}

test.each([
  ["loses its facts", (text) => text.replace(/fact-\d+/g, "something"), /fact-001.*was gone from request \d+/],
  ["is laid out anew", (text) => `<summary>${text}</summary>`, /^The summary reached/],
])("carries-forward judges an agent whose summary %s after one request", async (_, change, detail) => {
  const call = afterOneRequest((summary) => ({ ...summary, content: change(summary.content) }));
  expect((await check({ call }, ["carries-forward"])).checks[0].detail).toMatch(detail);
});

test("an agent that masks one more result at each request folds too often", async () => {
  function call(request) {
    const old = request.messages.filter(({ role }) => role === "tool").slice(0, -4);
    const mask = (one) => (old.includes(one) ? { ...one, content: "[masked]" } : one);
    return chat({ ...request, messages: request.messages.map(mask) });
  }
  const { checks } = await check({ call }, ["triggers-in-time"]);
  expect(checks).toMatchObject([
    { verdict: "fail", detail: expect.stringMatching(/too often: \d+ of \d+ compactions/) },
  ]);
});

test("cache breaks between folds fail past the user's share, and a fold is never blamed on a marker", async () => {
  const options = { window: 8000, maxCacheLoss: 0.05, maxOutput: 100 };
  const reminding = await check({ fault: "reminds" }, ["deterministic"], options);
  const between = reminding.cacheBreaks.filter(({ cause, also }) => cause === "history-rewritten" && !also);
  const lostUsd = between.reduce((sum, one) => sum + one.lostUsd, 0);
  expect(reminding.checks[0].verdict).toBe("fail");
  expect(Number(/\(\$([\d.]+) of/.exec(reminding.checks[0].detail)[1])).toBeCloseTo(lostUsd, 3);

  const rules = "Keep each module small and tested. ".repeat(200);
  const call = (request) =>
    chat({ ...request, max_tokens: 101, messages: request.messages.with(0, { role: "system", content: rules }) });
  const sound = await check({ call, fault: "keeps-no-tail" }, ["deterministic", "valid-request"], options);
  expect(sound.checks.map(({ verdict }) => verdict)).toEqual(["pass", "fail"]);
  expect(sound.checks[1].detail).toContain("output budget of 101 tokens");
  expect(describeAgent(sound).join("\n")).not.toContain("marker");
});

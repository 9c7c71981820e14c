import { onTestFinished, test } from "vitest";
import { user } from "../conversation/message.js";
import { probeSurvival } from "../index.js";
import { drawFrom } from "../probes/draw.js";
import { serve } from "../serve/serve.js";
import { expect } from "../vitest/matchers.js";
import { project } from "./project.testkit.js";
import { provider } from "./provider.testkit.js";

const survival = async ({ model }) => expect(await probeSurvival({ model, arms: ["incremental"] })).toPass();
const SONNET = "anthropic/claude-sonnet-5-5";
const sonnetAt = ({ url }) => ({ LIVE: "1", MODELS: SONNET, ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: "a-test-key" });

const status =
  (code) =>
  ({ response }) =>
    response
      .writeHead(code, { "retry-after-ms": "1", "content-type": "application/json" })
      .end('{"error":{"message":"try later"}}');
const FAULTS = [
  status(429),
  status(500),
  status(529),
  ({ response }) => response.destroy(),
  ({ response, reply }) => response.write(reply.slice(0, 200), () => response.destroy()),
  ({ response, reply }) => response.end(reply.slice(0, reply.length / 2)),
];

test("faults in a fifth of the calls leave every score unchanged or marked error", async () => {
  const draw = drawFrom(1, "faults");
  const injected = new Set();
  let faulty = false;
  const server = await provider((call) => {
    if (!faulty || draw.int(1, 5) > 1) return false;
    const fault = draw.pick(FAULTS);
    injected.add(fault);
    return fault(call);
  });
  const MODELS = "local/a,local/a@messages,local/a@responses";
  const scores = async () =>
    (await project().run({ ...server.local, MODELS, TRIALS: "1", CONCURRENCY: "4" }, survival)).results.map(
      ({ verdict, arms }) => ({ verdict, outcomes: arms[0].outcomes }),
    );
  const clean = await scores();
  expect(clean.map(({ verdict }) => verdict)).toEqual(["pass", "pass", "pass"]);
  faulty = true;
  const faulted = await scores();
  expect(injected.size).toBe(FAULTS.length);
  expect(faulted).toEqual(clean.map((score, index) => (faulted[index].verdict === "error" ? faulted[index] : score)));
  expect(faulted.map(({ verdict }) => verdict)).toContain("pass");
});

test("a call that hangs is tried again after CALL_TIMEOUT", async () => {
  const { local, calls } = await provider(({ index }) => index === 0);
  const { states } = await project().run({ ...local, CALL_TIMEOUT: "1s" }, ({ model }) =>
    model.complete({ messages: [user("hi")], maxOutputTokens: 9 }),
  );
  expect([states, calls.length]).toEqual([["passed"], 2]);
});

test("a provider that stays down is an error, with no score and no fixture", async () => {
  const { local } = await provider((call) => call.index > 8 && status(503)(call));
  const mine = project();
  expect(await mine.run({ ...local, RECORD: "1" }, survival)).toMatchObject({
    states: ["failed"],
    results: [{ verdict: "error", reason: expect.stringContaining("HTTP 503"), arms: [{ outcomes: [] }] }],
  });
  expect(mine.texts("fixtures")).toEqual({});
});

test("a run that reaches its budget reports what it measured, and the budget still holds when it is resumed", async () => {
  const server = await provider();
  const variables = { ...sonnetAt(server), SCALE: "small", TRIALS: "2", CONCURRENCY: "1" };
  const quick = { models: { [SONNET]: { cacheWriteLagSeconds: 0, thinkingRoom: 0 } } };
  const whole = (await project(quick).run(variables, survival)).results[0].spend.costUsd;
  const [mine, budget] = [project(quick), whole * 0.75];
  const short = { ...variables, BUDGET_USD: budget.toFixed(4) };
  const stopped = { states: ["failed"], errors: expect.stringContaining("Stopped at the budget") };

  const first = await mine.run(short, survival);
  expect(first).toMatchObject({ ...stopped, results: [{ verdict: "error", arms: [{ retention: { total: 12 } }] }] });
  expect(first.results[0].spend.costUsd).toBeLessThanOrEqual(budget);
  expect(server.calls[0].body).toContain("get_time");
  expect(await mine.run({ ...short, RESUME: "1" }, survival)).toMatchObject(stopped);
  expect((await mine.run({ ...variables, RESUME: "1" }, survival)).states).toEqual(["passed"]);
});

test("a hosted provider whose address is foldcheck serve is simulated, costs nothing and is not recorded", async () => {
  const { origin, close } = await serve({ port: 0, now: Date.now, onServed() {} });
  onTestFinished(close);
  const mine = project();
  const done = await mine.run({ ...sonnetAt({ url: origin }), RECORD: "1" }, ({ model }) =>
    model.complete({ messages: [user("hi")], maxOutputTokens: 99 }),
  );
  expect(done).toMatchObject({
    results: [{ evidence: "simulated" }],
    spending: { calls: 0, costUsd: 0, lostReplies: 0 },
  });
  expect(mine.texts("fixtures")).toEqual({});
});

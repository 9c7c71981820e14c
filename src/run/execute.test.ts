import { test } from "vitest";
import { checkCompactor, foldCost, probeSurvival } from "../index.js";
import { expect } from "../vitest/matchers.js";
import { project } from "./project.testkit.js";
import { provider } from "./provider.testkit.js";

const cost =
  (compactor, assert = () => {}) =>
  async ({ model }) =>
    assert(await foldCost({ model, compactor, scale: "small", window: 8000 }));
const [PASSES, FAILS] = ["truncate", () => JSON.parse("{")];
const OPEN = async ({ model }) => expect(await probeSurvival({ model, scale: "small", trials: 1 })).toPass();
const requests = (second) =>
  ["a", second].map((clock) => ({
    model: "m",
    messages: [
      { role: "system", content: clock + " rule".repeat(2000) },
      { role: "user", content: "hi" },
    ],
  }));

async function outcomeOf(body, variables = {}) {
  const { states, results } = await project().run(variables, body);
  const { verdict, expected } = results.at(-1);
  return `${states[0]} ${verdict}${expected ? " (expected)" : ""}`;
}

test.each([
  ["a pass", cost(PASSES, (result) => expect(result).toPass()), "passed pass"],
  ["a failure", cost(FAILS, (result) => expect(result).toPass()), "failed fail"],
  ["a failure that nothing asserts on", cost(FAILS), "failed fail"],
  ["an inconclusive", OPEN, "skipped inconclusive"],
  ["a known failure", cost(FAILS, (result) => expect(result).toHaveVerdict("fail")), "passed fail (expected)"],
  ["a negated pass", cost(FAILS, (result) => expect(result).not.toPass()), "passed fail (expected)"],
  ["a known failure that is mended", cost(PASSES, (result) => expect(result).toHaveVerdict("fail")), "failed fail"],
  ["a plain assertion", cost(PASSES, (result) => expect(result.window).toBe(1)), "failed fail"],
  ["a throw", cost(PASSES, () => JSON.parse("{")), "failed error"],
  ["a kept cache", () => expect(requests("a")).toKeepCache({ model: "sim/deepseek" }), "passed pass"],
  ["a broken cache", () => expect(requests("b")).toKeepCache({ model: "sim/deepseek" }), "failed fail"],
  [
    "a failed check",
    async () => expect(await checkCompactor(({ messages }) => messages.slice(-2), { window: 8000 })).toPassChecks(),
    "failed fail",
  ],
])("%s has its colour, and the report agrees", async (_, body, outcome) => {
  expect(await outcomeOf(body)).toBe(outcome);
});

test("STRICT=1 makes an inconclusive red", async () => {
  expect(await outcomeOf(OPEN, { STRICT: "1" })).toBe("failed inconclusive");
});

test("the gate passes an equal compactor and fails a worse one", async () => {
  const { local } = await provider();
  const { states, results } = await project().run(local, async ({ model }) => {
    const survival = (compactor) => probeSurvival({ model, compactor, arms: ["incremental"] });
    const baseline = await survival("sequential-rolling");
    expect(await survival("parallel-stitch")).toBeNoWorseThan(baseline, { margin: 0.1 });
    expect(await survival("truncate")).toBeNoWorseThan(baseline, { margin: 0.1 });
  });
  expect([states, results.map(({ verdict }) => verdict)]).toEqual([["failed"], ["pass", "pass", "fail"]]);
});

test.each([
  [{ LIVE: "1", MODELS: "local/m" }, "LOCAL_BASE_URL is not set"],
  [{ LIVE: "1", MODELS: "deepseek/deepseek-flash" }, "DEEPSEEK_API_KEY is not set"],
  [{ MODELS: "gpt" }, 'Unknown offline model "gpt". Valid: sim/anthropic'],
  [{ TRIALS: "x" }, "TRIALS=x is not valid"],
])("%j is named", async (variables, message) => {
  const said = await project()
    .run(variables, cost(PASSES))
    .then(({ errors }) => errors, String);
  expect(said).toContain(message);
});

import { expect, test } from "vitest";
import { coldRestart, comprehension, foldCost, inContextCache, probeSurvival, strategies } from "../index.js";
import { simulated } from "./simulated.testkit.js";

const MODELS = [
  "sim/anthropic",
  "sim/anthropic/claude-haiku-4-5",
  "sim/openai",
  "sim/openai@chat",
  "sim/openai/gpt-6-luna@chat",
  "sim/openai/gpt-5.4-mini",
  "sim/deepseek",
  "sim/deepseek@responses",
  "sim/deepseek@messages",
];

test.each(MODELS)("%s refuses no request of any scenario", async (id) => {
  const sim = simulated(id);
  const results = [
    await coldRestart({ ...sim }),
    await comprehension({ ...sim, trials: 1 }),
    await foldCost({ ...sim, compactor: "in-context", gens: 2 }),
    await probeSurvival({ ...sim, trials: 1, gens: 2 }),
    await inContextCache({ ...sim, history: "native" }),
    await strategies({ ...sim }),
  ];
  expect(JSON.stringify(results)).not.toMatch(/HTTP 4\d\d/);
  expect(results.map(({ verdict }) => verdict)).not.toContain("error");
  expect([results[0].verdict, results[2].verdict, results[5].verdict]).toEqual(["pass", "pass", "pass"]);
});

test.each(["sim/anthropic", "sim/openai"])(
  "on %s, the questions on one context write it once and then read it",
  async (id) => {
    const { usage } = (
      await probeSurvival({ ...simulated(id), trials: 1, compactor: "truncate", arms: ["incremental"] })
    ).spend;
    expect(usage.cacheRead).toBeGreaterThan(usage.cacheWrite * 8);
  },
);

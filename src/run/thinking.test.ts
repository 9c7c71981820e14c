import OpenAI from "openai";
import { expect, test } from "vitest";
import { user } from "../conversation/message.js";
import {
  coldRestart,
  comprehension,
  foldCost,
  hindsight,
  inContextCache,
  named,
  probeSurvival,
  strategies,
  withOwnClient,
} from "../index.js";
import { project } from "./project.testkit.js";

const SONNET = "anthropic/claude-sonnet-5-5";
const LONG = { SCALE: "medium", SIM_THINKING: "2000" };

const SCENARIOS = [
  ({ model }) => coldRestart({ model }),
  ({ model }) => comprehension({ model, trials: 1 }),
  ({ model }) => foldCost({ model, gens: 2 }),
  ({ model }) => hindsight({ model, cuts: 2 }),
  ({ model }) => inContextCache({ model, history: "native" }),
  ({ model }) => probeSurvival({ model, trials: 1, gens: 2, arms: ["incremental"] }),
  ({ model }) => strategies({ model, window: 8000 }),
];
const everyScenario = async (context) => {
  for (const scenario of SCENARIOS) await scenario(context);
};
const simulate = async (variables, body, config = {}) =>
  (await project(config, 3).run({ MODELS: "sim/anthropic", ...variables }, body, { simulate: true })).results;
const outcomesOf = (result) => [result.verdict, ...(JSON.stringify(result).match(/"outcome":"[\w-]+"/g) ?? [])];
const oneFold = (compactor) => (context) => foldCost({ ...context, compactor, gens: 1, arms: ["incremental"] });
const summarising = (ask) => named("mine", async (input) => [input.messages[0], user(await ask(input))]);

test.each(["sim/anthropic", "sim/openai", "sim/deepseek"])(
  "on %s, 2,000 tokens of thinking on every call change no verdict and no fold's outcome",
  async (MODELS) => {
    const brief = await simulate({ MODELS, SCALE: "medium" }, everyScenario);
    const long = await simulate({ MODELS, ...LONG }, everyScenario);
    expect(brief).toHaveLength(SCENARIOS.length);
    expect(long.map(outcomesOf)).toEqual(brief.map(outcomesOf));
    expect(long.map(({ verdict }) => verdict)).not.toContain("error");
    expect(long[2].spend.usage.output).toBeGreaterThan(long[2].spend.calls * 2000);
  },
);

const swallowing = summarising(
  async ({ model }) => (await model.complete({ messages: [user("Summarise.")], maxOutputTokens: 500 })).text || "None.",
);
const tight = { models: { [SONNET]: { thinkingRoom: 100 } } };

test.each([
  ["generator 2", { GENERATOR: "2" }, "sequential-rolling", {}, /REASONING=low.*Set GENERATOR=3/],
  ["generator 2, natively", { GENERATOR: "2" }, "native", {}, /Set GENERATOR=3/],
  ["too little room", {}, "in-context", tight, /Raise `thinkingRoom` for anthropic\/claude-sonnet-5-5/],
  ["too little room, swallowed", {}, swallowing, tight, /Raise `thinkingRoom`/],
])(
  "a fold that thinking cuts off under %s is an error that names the setting",
  async (_, set, compactor, config, why) => {
    const results = await simulate({ ...LONG, ...set }, oneFold(compactor), config);
    expect(results).toMatchObject([{ verdict: "error", reason: expect.stringMatching(why) }]);
  },
);

test("generator 2 quotes reasoning, and the refusal is an error that names both", async () => {
  const body = ({ model }) => strategies({ model, compactors: ["single-shot"] });
  expect(await simulate({ ...LONG, SIM_THINKING: "1", GENERATOR: "2" }, body)).toMatchObject([
    { verdict: "error", reason: expect.stringMatching(/reasoning_extraction.*GENERATOR=3/) },
  ]);
});

test("a user's compactor that quotes reasoning fails, with the category", async () => {
  const compactor = summarising(async ({ model, messages }) => {
    const reply = await model.complete({ messages: [user(JSON.stringify(messages))], maxOutputTokens: 500 });
    if (reply.stop !== "end") throw new Error("No summary.");
    return reply.text;
  });
  expect(await simulate(LONG, ({ model }) => strategies({ model, compactors: [compactor] }))).toMatchObject([
    { verdict: "fail", reason: expect.stringMatching(/No summary\. .*category reasoning_extraction/) },
  ]);
});

test.each([
  [{ max_completion_tokens: 500 }, "pass"],
  [{}, "pass"],
  [{ max_completion_tokens: 500, reasoning_effort: "low" }, "fail"],
])("a client that sends %o gets the verdict %s", async (fields, verdict) => {
  const compactor = withOwnClient(async ({ messages }, { openaiBaseUrl: baseURL, apiKey, model }) => {
    const sent = { model, messages: [user("Summarise.")], ...fields };
    const [choice] = (await new OpenAI({ baseURL, apiKey }).chat.completions.create(sent)).choices;
    if (choice.finish_reason !== "stop") throw new Error("Cut off.");
    return [messages[0], user(choice.message.content)];
  });
  expect(await simulate(LONG, oneFold(compactor))).toMatchObject([{ verdict }]);
});

test("a dry run prices thinking, and the tier in `body`", async () => {
  const spendOf = async (variables, body) => {
    const dry = { DRY_RUN: "1", MODELS: "openai/gpt-6.2-sol", ...variables };
    return (await simulate(dry, oneFold("single-shot"), { models: { [dry.MODELS]: { body } } }))[0].spend;
  };
  const [assumed, long] = [await spendOf({}), await spendOf({ SIM_THINKING: "2200" })];
  expect(long.usage.output - assumed.usage.output).toBe(2000 * assumed.calls);
  expect(long.costUsd - assumed.costUsd).toBeCloseTo(0.02 * assumed.calls, 8);
  expect((await spendOf({}, { service_tier: "flex" })).costUsd).toBeCloseTo(assumed.costUsd / 2, 8);
});

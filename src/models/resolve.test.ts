import { expect, test } from "vitest";
import { endpointOf } from "./endpoint.js";
import { costOf } from "./prices.js";
import { supportedLevel } from "./profile.js";
import { PROVIDERS } from "./providers.js";
import { listedModels, resolveProfile } from "./resolve.js";
import { cheapestModels, expandModels } from "./select.js";

const cost = (id, usage, at) =>
  costOf(resolveProfile(id).prices, { uncachedInput: 0, cacheRead: 0, cacheWrite: 0, output: 0, ...usage }, { at });

test.each(Object.keys(PROVIDERS).flatMap((provider) => listedModels(provider)))("%s has prices and a source", (id) => {
  const { prices, source } = resolveProfile(id);
  expect(prices.cacheRead).toBeLessThan(prices.input);
  expect(source).not.toContain("unlisted");
});

test("prices follow the prompt's size and the time of day", () => {
  expect(cost("anthropic/claude-sonnet-5-5", { cacheRead: 1e5, cacheWrite: 1e5, output: 1e4 })).toBeCloseTo(
    0.01 + 0.25 + 0.1,
  );
  expect(cost("anthropic/claude-haiku-5-5", { uncachedInput: 2e5 })).toBeCloseTo(0.1);
  expect(cost("openai/gpt-6.2-sol", { uncachedInput: 3e5, output: 1e4 })).toBeCloseTo(1.2 + 0.15);
  const deepseek = (time) => cost("deepseek/deepseek-flash", { uncachedInput: 1e6 }, Date.parse(time));
  expect(["2026-12-21T07:00Z", "2026-12-21T05:00Z", "2026-12-20T07:00Z"].map(deepseek)).toEqual(
    [0.3, 0.15, 0.15].map((usd) => expect.closeTo(usd)),
  );
});

test("an unlisted model runs with an unknown cost, and a user can add an endpoint and prices", () => {
  expect(resolveProfile("openai/not-yet-released").prices).toBeNull();
  const config = {
    providers: { kimi: { baseUrl: "https://kimi.example/v1" } },
    models: { "kimi/k": { prices: { input: 3, output: 15 } } },
  };
  const profile = resolveProfile("kimi/k", config);
  expect(profile).toMatchObject({ api: "chat", prices: { input: 3 } });
  expect(endpointOf(profile, { KIMI_API_KEY: "k" }, config)).toEqual({
    baseUrl: "https://kimi.example/v1",
    apiKey: "k",
  });
  expect(() => endpointOf(profile, { OPENAI_API_KEY: "other" }, config)).toThrow("KIMI_API_KEY is not set");
});

test("a suffix picks the API, and with it DeepSeek's path", () => {
  expect(endpointOf(resolveProfile("deepseek/deepseek-flash@messages"), { DEEPSEEK_API_KEY: "k" }, {}).baseUrl).toBe(
    "https://api.deepseek.com/anthropic",
  );
  expect(() => resolveProfile("local/m@grpc")).toThrow("Valid: chat, responses, messages");
});

test("a reasoning level that the model lacks becomes the next one up", () => {
  const levels = ["off", "minimal", "medium", "max"].map((level) =>
    supportedLevel(resolveProfile("openai/gpt-5.5"), level),
  );
  expect(levels).toEqual(["off", "low", "medium", "xhigh"]);
});

test("MODELS is expanded by the keys that are set", () => {
  const keys = { DEEPSEEK_API_KEY: "k", ANTHROPIC_API_KEY: "k" };
  expect(cheapestModels(keys, {})).toEqual(["anthropic/claude-haiku-5-5", "deepseek/deepseek-flash"]);
  expect(expandModels(["all", "deepseek/*"], { DEEPSEEK_API_KEY: "k" }, {})).toEqual(listedModels("deepseek"));
  expect(() => cheapestModels({}, {})).toThrow(/ANTHROPIC_API_KEY, OPENAI_API_KEY/);
  expect(() => expandModels(["claude"], keys, {})).toThrow(/Unknown model "claude". Valid: sim\/anthropic/);
});

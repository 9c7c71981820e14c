import { expect, test } from "vitest";
import { readPasses } from "./api-usage.js";
import { costOf } from "./prices.js";
import { withTiers } from "./tiers.js";

const flat = { input: 1, output: 1 };

test.each([
  ["claude-opus-4-6", "speed=fast", 6],
  ["claude-opus-4-7", "speed=fast", 6],
  ["claude-opus-4-8", "speed=fast", 2],
  ["claude-opus-5-20260801", "speed=fast", 2],
  ["claude-opus-5-5", "speed=fast", 2],
  ["claude-opus-5-6", "speed=fast", undefined],
  ["claude-sonnet-4-6", "service_tier=priority", undefined],
  ["gpt-5.4", "service_tier=priority", 2],
  ["gpt-5.5", "service_tier=fast", 2.5],
  ["gpt-5.4", "service_tier=flex", 0.5],
  ["gpt-5.4", "service_tier=batch", 0.5],
  ["gpt-6.1-terra", "service_tier=flex", 0.5],
  ["gpt-6.2-sol", "service_tier=priority", 2],
  ["gpt-6.3-astra", "service_tier=fast", 2],
  ["gemini-3.8-flash", "service_tier=flex", 0.5],
])("%s at %s costs %s times as much", (model, tier, factor) => {
  expect(withTiers(model, flat).tiers?.[tier]).toBe(factor);
});

test("tiers, a long prompt and one-hour writes multiply, and searches are added", () => {
  const prices = withTiers("claude-opus-4-6", {
    ...flat,
    above: { tokens: 9, input: 10, output: 0, cacheWriteLong: 20 },
  });
  const [pass] = readPasses({
    input_tokens: 1e6,
    cache_creation_input_tokens: 1e6,
    cache_creation: { ephemeral_1h_input_tokens: 1e6 },
    server_tool_use: { web_search_requests: 3 },
    speed: "fast",
    service_tier: "standard",
    inference_geo: "us",
  });
  expect(costOf(prices, pass.usage, pass)).toBeCloseTo(30 * 6 * 1.1 + 0.03, 9);
});

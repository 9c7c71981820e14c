import { expect, test } from "vitest";
import { connect } from "./client.testkit.js";
import { preflight } from "./preflight.js";
import { pricesForLoggedModel, resolveProfile } from "./resolve.js";

const SONNET = "anthropic/claude-sonnet-5-5";

test.each([
  [{ message: "On hold.", details: { error_code: "organization_on_hold" } }, "quota", "On hold."],
  [{ message: "anthropic-workspace-id is required for this key" }, "auth", 'ANTHROPIC_HEADERS="anthropic-workspace-id'],
])("the preflight does not blame the tool history for %o", async (error, kind, text) => {
  const answer = () => Response.json({ error: { type: "invalid_request_error", ...error } }, { status: 400 });
  await expect(preflight(connect(SONNET, answer).model, "low")).rejects.toMatchObject({
    kind,
    message: expect.stringContaining(text),
  });
});

test.each([
  ["anthropic/claude-haiku-5-5", "max"],
  ["openai/gpt-6.1-terra", "max"],
  ["openai/gpt-5.6-sol", "max"],
  ["openai/gpt-5.5", "xhigh"],
  ["openai/gpt-5.5-pro", "xhigh"],
])("the highest effort of %s is %s", (id, level) => {
  expect(resolveProfile(id).reasoningLevels.at(-1)).toBe(level);
});

test.each([
  ["https://bedrock-mantle.us-east-1.api.aws/anthropic", {}, false],
  ["https://bedrock-mantle.us-east-1.api.aws/anthropic", { nativeCompaction: true }, true],
  ["https://aiplatform.googleapis.com/v1", {}, true],
])("behind %s with %o, Claude has native compaction: %s", (baseUrl, own, offered) => {
  const providers = { cloud: { baseUrl, defaults: { api: "messages" } } };
  const models = { "cloud/smart": { serves: SONNET, ...own } };
  expect(resolveProfile("cloud/smart", { providers, models }).nativeCompaction).toBe(offered);
});

test.each([
  ["global.anthropic.claude-sonnet-4-5-20250929-v1:0", 3],
  ["us.anthropic.claude-sonnet-4-5-20250929-v1:0", 3.3],
  ["arn:aws:bedrock:eu-west-1:1:inference-profile/eu.anthropic.claude-opus-4-6-v1", 5.5],
  ["us.amazon.nova-pro-v1:0", 0.8],
  // These two are newer than the catalogue.
  ["global.anthropic.claude-opus-5-6", 4],
  ["anthropic.claude-opus-5-6", 4.4],
])("%s costs $%d for a million input tokens, in a log and live", (name, input) => {
  const providers = { aws: { baseUrl: "https://example.invalid" } };
  expect(pricesForLoggedModel(name, Date.UTC(2026, 11, 25))?.input).toBeCloseTo(input, 9);
  expect(resolveProfile(`aws/${name}`, { providers }).prices?.input).toBeCloseTo(input, 9);
});

import { expect, test, vi } from "vitest";
import { assistant, user } from "../conversation/message.js";
import { countText } from "../conversation/tokens.js";
import { connect, hello } from "./client.testkit.js";
import { scriptedModel } from "./scripted.testkit.js";
import { withThinkingRoom } from "./thinking.js";

const budgetOf = ({ json }) => json.max_tokens ?? json.max_output_tokens ?? json.max_completion_tokens;

test.each([
  ["anthropic/claude-sonnet-5-5", "low", 8292],
  ["anthropic/claude-sonnet-5-5", "off", 8292],
  ["anthropic/claude-haiku-4-5", "high", 32_868],
  ["openai/gpt-6.2-sol", "medium", 16_484],
  ["deepseek/deepseek-flash", "off", 100],
  ["gemini/gemini-3.8-flash", "low", 8292],
  ["local/any", "low", 100],
])("%s at %s is sent, and the budget reserves, %i output tokens for a reply of 100", async (id, reasoning, tokens) => {
  const reserve = vi.fn(async (_call) => ({ settle() {}, release() {}, forfeit() {} }));
  const { model, sent } = connect(id, undefined, { budget: { reserve } });
  await withThinkingRoom(model).complete({ ...hello, reasoning });
  expect([budgetOf(sent[0]), reserve.mock.calls[0][0].maxOutputTokens]).toEqual([tokens, tokens]);
});

test("Anthropic's own summary gets several thousand tokens, even with thinking off", async () => {
  const { model, sent } = connect("anthropic/claude-haiku-5-5");
  const messages = [user("Hi."), assistant("Hello.")];
  await withThinkingRoom(model).compact({ messages, maxOutputTokens: 870, reasoning: "off" });
  expect(budgetOf(sent[0])).toBe(870 + 8192);
});

test("text that spills into the room is cut off at the reply's own budget", async () => {
  const model = withThinkingRoom(scriptedModel(() => "word ".repeat(300), { thinkingRoom: 1000 }));
  const { stop, text } = await model.complete(hello);
  expect(stop).toBe("length");
  expect(countText(text)).toBeCloseTo(100, -1);
  expect((await model.complete({ ...hello, maxOutputTokens: 400 })).stop).toBe("end");
});

test("a call that overflows the window by its room alone goes again without it", async () => {
  const { model, sent } = connect("deepseek/deepseek-flash", undefined, { profile: { window: 4000 } });
  expect((await withThinkingRoom(model).complete(hello)).stop).toBe("end");
  expect(sent.map(budgetOf)).toEqual([8292, 100]);
});

import { expect, test } from "vitest";
import { fromAnthropic, toAnthropic, toMarkedAnthropic } from "./anthropic-format.js";
import { fromOpenAIChat, toOpenAIChat } from "./chat-format.js";
import { assistant, type Message, system, toolRound, user } from "./message.js";
import { fromResponsesItems, toResponsesInput } from "./responses-format.js";
import { whyInvalid } from "./tool-pairs.js";

const [call, failure] = toolRound({ id: "c1", name: "run", input: { b: 1, a: 2 } }, { content: "boom", isError: true });
const conversation = [system("rules"), user("go"), call, failure, assistant("It failed."), user("again")];

test("a conversation survives the trip through OpenAI Chat and Anthropic messages", () => {
  expect(fromOpenAIChat(toOpenAIChat(conversation))).toEqual(conversation);
  expect(fromAnthropic(toAnthropic(conversation))).toEqual(conversation);
});

test("Responses items keep all but the failure flag, which that API lacks", () => {
  expect(fromResponsesItems(toResponsesInput(conversation))).toEqual(
    conversation.with(3, { role: "tool", toolCallId: "c1", content: "boom" }),
  );
});

test("Anthropic gets signed reasoning back, no unsigned reasoning, and no marker on either", () => {
  const block = { type: "thinking", thinking: "hm", signature: "sig" };
  const reply: Message = {
    role: "assistant",
    content: [
      { type: "reasoning", text: "unsigned" },
      { type: "text", text: "hi" },
      { type: "reasoning", text: "hm", provider: { api: "messages", block } },
    ],
  };
  expect(toMarkedAnthropic([user("go"), reply], new Set([1])).messages[1].content).toEqual([
    { type: "text", text: "hi", cache_control: { type: "ephemeral" } },
    block,
  ]);
});

test("a Responses item loses its id with its reasoning, and reasoning is not sent without what followed it", () => {
  const reasoning = { type: "reasoning", id: "rs_1", encrypted_content: "x", summary: [] };
  const item = { type: "function_call", id: "fc_1", call_id: "c1", name: "run", arguments: "{}" };
  const [reply] = fromResponsesItems([reasoning, item]);
  expect(toResponsesInput([reply])).toEqual([reasoning, item]);
  expect(toResponsesInput([{ ...reply, content: reply.content.slice(1) }])[0]).not.toHaveProperty("id");
  expect(toResponsesInput([{ ...reply, content: reply.content.slice(0, 1) }])).toEqual([]);
});

test("a malformed message is named by its place", () => {
  expect(() => fromOpenAIChat([{ role: "user", content: "a" }, { role: "tool" }])).toThrow(/1\.tool_call_id/);
  expect(() => fromAnthropic({ messages: [{ role: "assistant", content: [{ type: "tool_use" }] }] })).toThrow(
    /message 0/,
  );
});

test.each([
  [[user("go"), failure], /message 1 is a tool result whose call/],
  [[user("go"), call, user("and?"), failure], /message 1 makes a tool call that no result/],
  [[user("go"), call, failure, call, failure], /message 3 uses a tool call id a second time/],
  [[system("rules")], /no message beside/],
  [[user(" ")], /empty user message/],
])("says why a request would be refused: %#", (messages, why) => {
  expect(whyInvalid(messages)).toMatch(why);
});

import { expect, test } from "vitest";
import { assistant, system, toolRound, user } from "../conversation/message.js";
import { whoRefuses } from "./who-refuses.js";

const tools = [{ name: "read", description: "Reads.", parameters: { type: "object" } }];
const round = (id = "c1", input = {}) => toolRound({ id, name: "read", input }, { content: "Read." });
const withArguments = (text) =>
  round().with(0, { role: "assistant", content: [{ ...round()[0].content[0], arguments: text }] });
const opening = [system("Be brief."), user("Go.")];

test("every provider takes an ordinary prompt", () => {
  expect(
    whoRefuses({ messages: [...opening, ...round("c1", { a: "🙂" }), assistant("好"), user("More.")], tools }),
  ).toBe(undefined);
});

test.for([
  ["a last word of the assistant", [assistant("Understood.")], /^Anthropic: .*prefill/],
  ["half a pair", [user("\ud83d")], /^Anthropic, DeepSeek: .*surrogate/],
  ["half a pair in arguments", round("c1", { text: "\ud83d" }), /^Anthropic: .*surrogate/],
  ["arguments cut short", withArguments('{"path": "sr'), /^llama.cpp and vLLM: .*JSON/],
  ["a result alone", round().slice(1), /^Anthropic, OpenAI, DeepSeek, llama.cpp and vLLM: /],
  ["a colon in an id", round("read:1"), /^Anthropic: .*pattern/],
  ["a long id", round("c".repeat(41)), /^OpenAI: .*40 characters/],
  ["a system message between turns", [assistant("Done."), system("Summary"), user("Go.")], /^Anthropic: .*must follow/],
  ["a system message at the end", [system("Summarise.")], /^Anthropic's Haiku 4.5: /],
  ["an empty reply", [assistant(""), user("Go.")], /^Anthropic: .*message 2 is empty/],
])("%s is refused", ([, rest, refusal]) => {
  expect(whoRefuses({ messages: [...opening, ...rest], tools })).toMatch(refusal);
});

test("so are an opening by the assistant, and tool blocks without tools", () => {
  expect(whoRefuses({ messages: [opening[0], ...round()], tools })).toMatch(/^Bedrock, Gemini: .*start with a user/);
  expect(whoRefuses({ messages: [...opening, ...round()] })).toMatch(/^Bedrock: .*tool definitions/);
});

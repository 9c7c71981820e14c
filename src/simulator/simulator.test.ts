import { Anthropic } from "@anthropic-ai/sdk";
import fc from "fast-check";
import { OpenAI } from "openai";
import { describe, expect, test } from "vitest";
import { assistant, system, toolRound, user } from "../conversation/message.js";
import { countText } from "../conversation/tokens.js";
import { resolveProfile } from "../models/resolve.js";
import { explainCacheBreaks } from "../serve/explain.js";
import { decodeRequest } from "../wire/decode.js";
import { countBlock, piecesOf } from "./count.js";
import { sampleOf } from "./sample.js";
import { createSimulator } from "./simulator.js";
import { bodyFor, prose } from "./simulator.testkit.js";

const PATHS = { chat: "chat/completions", messages: "messages", responses: "responses" };
const properties = { line: { type: "integer", minimum: 1 }, path: { type: "string", minLength: 1, maxLength: 9 } };
const parameters = { type: "object", properties, required: ["line", "path"] };
const tools = [{ name: "read", description: "Reads.", parameters }];
const round = (id, result = { content: "text" }) => toolRound({ id, name: "read", input: {} }, result);
const history = [system("Be brief."), user("Read it."), ...round("c1"), assistant("Done."), user("And?")];
const simulate = (id) => createSimulator({ profileFor: () => resolveProfile(id), now: () => 0 });

async function post(id, body, headers = { "anthropic-version": "2026-10-21" }) {
  const url = `http://simulator.invalid/v1/${PATHS[resolveProfile(id).api]}`;
  const response = await simulate(id)(new Request(url, { method: "POST", body: JSON.stringify(body), headers }));
  return { status: response.status, text: await response.text() };
}

const [CLAUDE, HAIKU] = ["sim/anthropic", "sim/anthropic/claude-haiku-4-5"];
const [GPT, GPT_CHAT, DEEPSEEK] = ["sim/openai", "sim/openai/gpt-6-luna@chat", "sim/deepseek"];
const text = (words, ttl) => ({ type: "text", text: words, ...(ttl && { cache_control: { type: "ephemeral", ttl } }) });
const says = (...content) => ({ messages: [{ role: "user", content }] });
const roles = (...names) => ({ messages: names.map((role) => ({ role, content: "Words." })) });
const thenSends = (...messages) => ({ request: { messages: [user("Go."), ...messages] } });
const invented = { type: "thinking", thinking: "Hm.", signature: "abc" };

describe("refusals", () => {
  test.each([CLAUDE, HAIKU, GPT, GPT_CHAT, DEEPSEEK])("%s takes the request that the others spoil", async (id) => {
    expect((await post(id, bodyFor(id, { messages: history, tools }))).status).toBe(200);
  });

  test.each([
    [CLAUDE, thenSends(round("c1")[0], user("Stop.")), "without `tool_result` blocks"],
    [CLAUDE, thenSends(round("c1")[0], user("Wait."), round("c1")[1]), "without `tool_result` blocks"],
    [CLAUDE, thenSends(round("c1")[1]), "unexpected `tool_use_id`"],
    [CLAUDE, thenSends(...round("c1"), ...round("c1")), "must be unique"],
    [CLAUDE, thenSends(...round("read:0")), "should match pattern"],
    [CLAUDE, says(text("")), "must be non-empty"],
    [CLAUDE, says(text(" ")), "non-whitespace"],
    [CLAUDE, says(text("\ud83d")), "no low surrogate"],
    [CLAUDE, says(...Array(5).fill(text("a", "5m"))), "maximum of 4"],
    [CLAUDE, says(text("a", "5m"), text("b", "1h")), "must not come after"],
    [CLAUDE, { ...says(text("a", "1h")), cache_control: { type: "ephemeral" } }, "ttl differs"],
    [CLAUDE, roles("user", "assistant"), "prefill"],
    [CLAUDE, roles("system", "assistant", "user"), "must follow a user message"],
    [CLAUDE, roles("user", "system", "user"), "must follow a user message"],
    [CLAUDE, roles("user", "assistant", "system"), "must follow a user message"],
    [HAIKU, roles("user", "system"), "not supported on this model"],
    [CLAUDE, { max_tokens: undefined }, "max_tokens: Field required"],
    [CLAUDE, { max_tokens: 0, stream: true }, "max_tokens: 0"],
    [CLAUDE, { temperature: 0 }, "temperature"],
    [CLAUDE, { thinking: { type: "disabled" } }, "thinking.type.disabled"],
    [CLAUDE, { thinking: { type: "enabled", budget_tokens: 1024 } }, "thinking.type.enabled"],
    [HAIKU, { thinking: { type: "adaptive" } }, "thinking.type.adaptive"],
    [CLAUDE, { tool_choice: { type: "any" } }, "tool_choice"],
    [CLAUDE, { compaction: { type: "summarize" } }, "Extra inputs"],
    [CLAUDE, { context_management: { edits: [] } }, "Extra inputs"],
    [
      CLAUDE,
      { messages: roles("user", "user").messages.toSpliced(1, 0, { role: "assistant", content: [invented] }) },
      "Invalid `signature`",
    ],
    [GPT, thenSends(round("c1")[0]), "No tool output found"],
    [GPT, thenSends(round("c1")[1]), "No tool call found"],
    [
      GPT,
      {
        input: [
          { type: "reasoning", summary: [] },
          { role: "user", content: "Hi" },
        ],
      },
      "required following item",
    ],
    [GPT, { input: [{ id: "x".repeat(65), role: "user", content: "Hi" }] }, "longer than 64"],
    [GPT, { max_output_tokens: 15 }, ">= 16"],
    [GPT, { reasoning: { effort: "none" } }, "unsupported_value"],
    [GPT, { temperature: 0 }, "unsupported_parameter"],
    [GPT, { previous_response_id: "resp_1" }, "stores no responses"],
    [GPT_CHAT, { max_tokens: 100 }, "max_completion_tokens"],
    [GPT_CHAT, { reasoning_effort: "low" }, "Function tools with reasoning_effort"],
    [GPT_CHAT, { reasoning_effort: undefined }, "Function tools with reasoning_effort"],
    [GPT_CHAT, thenSends(...round("c".repeat(41))), "longer than 40"],
    [GPT_CHAT, thenSends(round("c1")[0], system("Note."), round("c1")[1]), "must be followed by tool messages"],
    [DEEPSEEK, roles("user", "assistant", "user"), "must be passed back"],
    [DEEPSEEK, roles("developer", "user"), "unknown variant"],
    [DEEPSEEK, { tool_choice: "required" }, "tool_choice"],
    [DEEPSEEK, { stream_options: { include_usage: true } }, "stream_options"],
    [DEEPSEEK, { max_tokens: 400_000 }, "valid range"],
    [CLAUDE, { thinking: { type: { toString: 1 } } }, "thinking.type"],
    [CLAUDE, says({ type: { toString: 1 } }), "needs a type"],
    [DEEPSEEK, { messages: [] }, "At least one message"],
    [DEEPSEEK, { messages: [{ role: "robot" }] }, "role"],
    [DEEPSEEK, { metadata: JSON.parse("[".repeat(200) + "]".repeat(200)) }, "deeper than 100"],
  ])("%s refuses case %#", async (id, { request, ...fields }, message) => {
    const answer = await post(id, { ...bodyFor(id, { messages: history, tools, ...request }), ...fields });
    expect(answer).toEqual({ status: 400, text: expect.stringContaining(message) });
    expect(JSON.parse(answer.text).type).toBe(id.includes("anthropic") ? "error" : undefined);
  });

  test("what only looks like those is taken", async () => {
    const base = (id) => bodyFor(id, { messages: history, tools });
    const answers = [
      await post(CLAUDE, { ...base(CLAUDE), ...roles("user", "system", "assistant", "user", "system") }),
      await post(CLAUDE, { ...base(CLAUDE), temperature: 0 }, { "anthropic-version": "2023-06-01" }),
      await post(CLAUDE, { ...base(CLAUDE), max_tokens: 0, ...says(text("\\"), text(`"${"[".repeat(200)}`)) }),
      await post(DEEPSEEK, { ...base(DEEPSEEK), ...roles("user", "assistant", "user"), tools: undefined }),
      await post(HAIKU, bodyFor(HAIKU, { messages: [user("Go."), ...round("call_simr1")], tools })),
    ];
    expect(answers.map(({ status }) => status)).toEqual([200, 200, 200, 200, 200]);
  });
});

describe("the official SDKs' stream helpers", () => {
  const options = (id) => {
    const simulator = simulate(id);
    return {
      apiKey: "none",
      baseURL: "http://simulator.invalid",
      fetch: (url, init) => simulator(new Request(url, init)),
    };
  };
  const body = (id, more) => ({ ...bodyFor(id, { messages: history, tools }), stream: true, ...more });

  test("Messages", async () => {
    const client = new Anthropic({ ...options(CLAUDE), authToken: null });
    const message = await client.messages.stream(body(CLAUDE)).finalMessage();
    expect(message.content).toMatchObject([
      { signature: expect.stringMatching(/^sim_/) },
      { text: expect.stringMatching(/simulated/) },
    ]);
    expect(message.usage.output_tokens).toBeGreaterThan(0);
    const forced = await new Anthropic({ ...options(HAIKU), authToken: null }).messages
      .stream(body(HAIKU, { thinking: undefined, tool_choice: { type: "any" } }))
      .finalMessage();
    expect(forced).toMatchObject({ stop_reason: "tool_use", content: [{ name: "read", input: {} }] });
  });

  test.each(["auto", "required"])("Chat and Responses, with tool choice %s", async (tool_choice) => {
    const chat = await new OpenAI(options(GPT_CHAT)).chat.completions
      .stream(body(GPT_CHAT, { tool_choice }))
      .finalChatCompletion();
    const response = await new OpenAI(options(GPT)).responses.stream(body(GPT, { tool_choice })).finalResponse();
    const { content, tool_calls } = chat.choices[0].message;
    const last = response.output.at(-1);
    const said = [content ?? tool_calls[0].function.name, last.name ?? last.content[0].text];
    expect(said).toEqual(Array(2).fill(tool_choice === "auto" ? "This is a simulated reply." : "read"));
    expect(chat.usage).toBeUndefined();
  });
});

test.each([CLAUDE, GPT, GPT_CHAT])("%s: a request decodes to what it was built from", (id) => {
  const request = { messages: history, tools, maxOutputTokens: 99, toolChoice: "none", cacheAfter: [0, 3, 5] };
  expect(decodeRequest(resolveProfile(id).api, bodyFor(id, request)).request).toMatchObject(request);
});

test("a block's pieces add up to its length", () => {
  for (const text of [prose("lines", 3000), prose("one line", 3000).replaceAll("\n", " "), "字".repeat(3000)]) {
    const pieces = piecesOf(countBlock({ kind: "user", path: "", text }));
    expect(pieces.reduce((sum, { tokens }) => sum + tokens, 0)).toBe(countText(text));
  }
});

test.each([CLAUDE, GPT, DEEPSEEK])("%s: any value in any field gives an answer or a refusal", async (id) => {
  const edits = { clearToolResults: { triggerTokens: 1, keep: 0 } };
  const valid = bodyFor(id, { messages: history, tools, ...edits });
  const places = (value, path = []) =>
    typeof value === "object" && value
      ? Object.keys(value).flatMap((key) => [[...path, key], ...places(value[key], [...path, key])])
      : [];
  const headers = { "anthropic-beta": "context-management-2025-06-27", "x-foldcheck-purpose": "tool-call" };
  const odd = fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.constantFrom(undefined, [], {}, { toString: 1 }, [{}]));
  const property = fc.asyncProperty(fc.constantFrom(...places(valid)), odd, async (path, value) => {
    const body = structuredClone(valid);
    path.slice(0, -1).reduce((inner, key) => inner[key], body)[path.at(-1)] = value;
    expect([200, 400]).toContain((await post(id, body, headers)).status);
    try {
      explainCacheBreaks([valid, body], { model: id });
    } catch (error) {
      expect(error.name).toBe("InputError");
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 200 });
});

test("a schema that refers to itself gives a small sample", () => {
  const names = Array.from({ length: 200 }, (_, index) => `p${index}`);
  const schema = { required: names, properties: Object.fromEntries(names.map((name) => [name, { $ref: "#" }])) };
  expect(JSON.stringify(sampleOf(schema)).length).toBeLessThan(100_000);
});

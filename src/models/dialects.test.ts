import { describe, expect, test } from "vitest";
import { system, toolCallsOf, toolRound, user } from "../conversation/message.js";
import { connect, hello, kindOf, sse } from "./client.testkit.js";
import { preflight } from "./preflight.js";
import { resolveProfile } from "./resolve.js";

const usage = { prompt_tokens: 1000, completion_tokens: 10 };
const chat =
  (deltas, counts = usage) =>
  () =>
    sse(...deltas.map((delta) => ({ choices: [{ delta }] })), {
      choices: [{ delta: {}, finish_reason: "stop" }],
      usage: counts,
    });
const answer = (id, respond) => connect(id, respond).model.complete(hello);
const history = [system("s"), user("u"), ...toolRound({ id: "c", name: "f", input: {} }, { content: "r" })];
async function bodyOf(id, request = {}, options = {}) {
  const { model, sent } = connect(id, undefined, options);
  await model.complete({ ...hello, ...request });
  return sent[0].json;
}

describe("an unlisted model takes its generation's rules", () => {
  test.each(["openai/gpt-5.6-sol", "openai/gpt-7", "openrouter/openai/gpt-5.6-sol", "openrouter/openai/gpt-6.2-sol"])(
    "%s gets a breakpoint before its question",
    async (id) => {
      const body = await bodyOf(id, { messages: [...history, user("question")], cacheAfter: [3] });
      expect(body.prompt_cache_options).toEqual({ mode: "explicit" });
      expect(JSON.stringify(body).match(/prompt_cache_breakpoint/g)).toHaveLength(1);
    },
  );

  test.each([
    ["anthropic/claude-opus-4-6", 4096, "adaptive"],
    ["anthropic/claude-opus-4-7", 2048, "adaptive"],
    ["anthropic/claude-opus-5", 512, "adaptive"],
    ["anthropic/claude-sonnet-5", 1024, "adaptive"],
    ["anthropic/claude-sonnet-4-20250514", 1024, "budget"],
    ["openrouter/anthropic/claude-opus-4.7", 2048, "adaptive"],
    ["openai/gpt-4o", 1024, "none"],
    ["openai/gpt-5.2", 1024, "effort"],
    ["gemini/gemini-2.5-pro", 2048, "effort"],
  ])("%s caches from %i tokens and reasons by %s", (id, cacheMinTokens, reasoningStyle) => {
    expect(resolveProfile(id)).toMatchObject({ cacheMinTokens, reasoningStyle });
  });

  test("REASONING reaches a model that thinks by default", async () => {
    expect((await bodyOf("anthropic/claude-opus-5", { reasoning: "off" })).thinking).toEqual({ type: "disabled" });
  });

  test.each(["anthropic/claude-haiku-4-5-20251001", "openai/gpt-6.2-sol-2026-11-03"])(
    "%s is its listed model",
    (id) => {
      const listed = resolveProfile(id.replace(/-\d{4}.*/, ""));
      expect(resolveProfile(id)).toEqual({ ...listed, name: id.split("/")[1] });
    },
  );
});

describe("requests", () => {
  const HAIKU = "openrouter/anthropic/claude-haiku-4.5";

  test("a fixed thinking budget goes on top of a Chat request's output budget", async () => {
    expect(await bodyOf(HAIKU, { maxOutputTokens: 16 })).toMatchObject({
      max_tokens: 1040,
      reasoning: { effort: "low" },
    });
    expect((await bodyOf(HAIKU, { maxOutputTokens: 16, reasoning: "off" })).max_tokens).toBe(16);
  });

  test("a recorded profile that lacks the field keeps its request", async () => {
    expect((await bodyOf(HAIKU, { maxOutputTokens: 16 }, { profile: { thinkingOnTop: undefined } })).max_tokens).toBe(
      16,
    );
  });

  test("Gemini gets its own signatures back, and the stand-in on written calls", async () => {
    const own = { extra_content: { google: { thought_signature: "c2ln" } } };
    const call = { id: "g", function: { name: "f", arguments: "{}" }, ...own };
    const { message } = await answer("gemini/gemini-3.8-flash", chat([{ tool_calls: [call] }]));
    const messages = [...history, message, { role: "tool", toolCallId: "g", content: "r" }];
    const calls = (await bodyOf("gemini/gemini-3.8-flash", { messages })).messages.flatMap(
      (sent) => sent.tool_calls ?? [],
    );
    expect(calls.map((sent) => sent.extra_content.google.thought_signature)).toEqual([
      "skip_thought_signature_validator",
      "c2ln",
    ]);
  });

  test("Ollama can be given reasoning under its own name", async () => {
    const thought = {
      role: "assistant",
      content: [
        { type: "reasoning", text: "hm" },
        { type: "text", text: "a" },
      ],
    };
    const config = {
      models: { "local/q": { reasoningField: "reasoning", reasoningStyle: "effort", reasoningLevels: ["off", "low"] } },
    };
    const body = await bodyOf("local/q", { messages: [user("u"), thought, user("v")] }, { config });
    expect([body.messages[1], body.reasoning_effort]).toEqual([
      { role: "assistant", content: "a", reasoning: "hm" },
      "low",
    ]);
  });

  test("a model that binds thinking is asked to report what it drops", async () => {
    const { model, sent } = connect("anthropic/claude-sonnet-5-5");
    await model.complete(hello);
    expect(sent[0].headers["anthropic-beta"]).toBe("thinking-binding-controls-2026-08-01");
  });
});

describe("cost", () => {
  const upstream = { cost_details: { upstream_inference_cost: 0.02 } };

  test.each([
    ["OpenRouter's charge includes the upstream's", { cost: 0.02, is_byok: false, ...upstream }, 0.02],
    ["with the user's own key it is only the fee", { cost: 0.001, is_byok: true, ...upstream }, 0.021],
    ["with that key and no upstream figure, the list price holds", { cost: 0, is_byok: true }, 0.00105],
    ["Perplexity's is an object", { cost: { request_cost: 0.005, total_cost: 0.006 } }, 0.006],
    [
      "LiteLLM's writes are priced as writes",
      { prompt_tokens_details: { cached_tokens: 0, cache_creation_tokens: 1000 } },
      0.0013,
    ],
  ])("%s", async (_, fields, costUsd) => {
    const reply = await answer(
      "openrouter/anthropic/claude-haiku-4.5",
      chat([{ content: "a" }], { ...usage, ...fields }),
    );
    expect(reply.costUsd).toBeCloseTo(costUsd, 8);
  });

  test("without prices, a gateway's 0 leaves the cost unknown", async () => {
    expect((await answer("local/m", chat([{ content: "a" }], { ...usage, cost: 0 }))).costUsd).toBeNull();
  });

  test("a tier that the reply names is priced", async () => {
    const costAt = async (service_tier) => {
      const response = { output: [], service_tier, usage: { input_tokens: 1000, output_tokens: 0 } };
      return (await answer("openai/gpt-5.4-mini", () => sse({ type: "response.completed", response }))).costUsd;
    };
    expect([await costAt("default"), await costAt("priority")]).toEqual(
      [0.00075, 0.0015].map((usd) => expect.closeTo(usd, 8)),
    );
  });

  test("Gemini's reasoning shows in the total alone, and a gateway's 0 is no price", async () => {
    const reply = await answer(
      "gemini/gemini-3.8-flash",
      chat([{ content: "a" }], { ...usage, total_tokens: 1200, cost: 0 }),
    );
    expect(reply).toMatchObject({ usage: { output: 200 }, costUsd: expect.closeTo(0.0015, 8) });
  });
});

describe("replies", () => {
  const call = (name, text, more) => ({ function: { name, arguments: text }, ...more });

  test.each([
    ["one index", [call("f", '{"a":1}', { index: 0, id: "x" }), call("f", '{"a":2}', { index: 0, id: "y" })]],
    [
      "one index and empty ids",
      [call("f", '{"a":1}', { index: 0, id: "" }), call("f", '{"a":2}', { index: 0, id: "" })],
    ],
    ["no index or id", [call("f", '{"a":1}'), call("f", '{"a":'), call(undefined, "2}")]],
    [
      "one index, in pieces",
      ["x", "y"].flatMap((id, n) => [call("f", "", { index: 0, id }), call(null, `{"a":${n + 1}}`, { index: 0 })]),
    ],
    [
      "their pieces interleaved",
      [0, 1]
        .map((index) => call("f", '{"a":', { index }))
        .concat([0, 1].map((index) => call("f", `${index + 1}}`, { index }))),
    ],
  ])("parallel calls with %s stay apart", async (_, pieces) => {
    const reply = await answer("gemini/gemini-3.8-flash", chat(pieces.map((piece) => ({ tool_calls: [piece] }))));
    const calls = toolCallsOf(reply.message);
    expect(calls.map((made) => made.arguments)).toEqual(['{"a":1}', '{"a":2}']);
    expect(new Set(calls.map(({ id }) => id).filter(Boolean)).size).toBe(2);
  });

  test("a refusal is no answer, on either of OpenAI's APIs", async () => {
    const item = { type: "message", role: "assistant", content: [{ type: "refusal", refusal: "I cannot." }] };
    const response = { status: "completed", output: [item], usage: { input_tokens: 9, output_tokens: 3 } };
    const replies = await Promise.all([
      answer("openai/gpt-6.2-sol", () => sse({ type: "response.completed", response })),
      answer("openai/gpt-5.4-mini@chat", chat([{ refusal: "I " }, { refusal: "cannot." }])),
    ]);
    expect(replies).toMatchObject(Array(2).fill({ stop: "refusal", text: "I cannot." }));
  });
});

describe("errors", () => {
  const invalid = (message, more) => ({ error: { type: "invalid_request_error", message, ...more } });

  test.each([
    ["anthropic/claude-sonnet-5-5", 400, invalid("You have reached your specified API usage limits."), "quota"],
    ["anthropic/claude-sonnet-5-5", 429, { error: { type: "rate_limit_error", message: "Monthly cap." } }, "quota"],
    ["anthropic/claude-sonnet-5-5", 400, { message: "Input is too long for requested model." }, "overflow"],
    ["gemini/gemini-3.8-flash", 400, [{ error: { code: 400, message: "Please pass a valid API key" } }], "auth"],
    ["openrouter/a/b", 200, { error: { code: 402, message: "Insufficient credits" } }, "quota"],
    ["openrouter/a/b", 200, { error: { code: 400, message: "Provider returned error" } }, "refused"],
  ])("%s: HTTP %i with %j is %s, and is sent once", async (id, status, body, kind) => {
    const { model, sent } = connect(id, () => Response.json(body, { status }), { profile: { stream: false } });
    expect([await kindOf(model.complete(hello)), sent.length]).toEqual([kind, 1]);
  });

  test("a mistyped model is not blamed on the tool history", async () => {
    const { model } = connect("openai/gtp-6", () =>
      Response.json(invalid("No such model.", { code: "model_not_found" }), { status: 400 }),
    );
    await expect(preflight(model, "low")).rejects.toThrow(/No such model.*Check the model's name/);
  });

  test.each([
    [{ code: "rate_limit_exceeded", message: "Rate limit reached. Please try again in 1.5s." }, [1500, 1500, 1500]],
    [{ code: "server_error", message: "Something broke." }, [500, 1000, 2000]],
    [{ code: "invalid_prompt", message: "Flagged." }, []],
    [{ code: "model_not_found", message: "No such model." }, []],
  ])("%j inside a 200 is retried after %j ms", async (error, expected) => {
    const { model, waits, sent } = connect("openai/gpt-6.2-sol", () =>
      sse({ type: "response.failed", response: { error } }),
    );
    await expect(model.complete(hello)).rejects.toThrow(error.message);
    expect([waits, sent.length]).toEqual([expected, expected.length + 1]);
  });
});

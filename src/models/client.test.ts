import { afterEach, describe, expect, test, vi } from "vitest";
import { assistant, system, toolCallsOf, toolRound, user } from "../conversation/message.js";
import { connect, hello, KEY, kindOf, sse } from "./client.testkit.js";
import { preflight } from "./preflight.js";

const NOW = { "retry-after-ms": "1" };

afterEach(() => vi.unstubAllEnvs());

describe.each(["anthropic/claude-sonnet-5-5", "openai/gpt-6.2-sol", "deepseek/deepseek-flash"])("%s", (id) => {
  test("gives the same reply streamed or not", async () => {
    const [streamed, whole] = await Promise.all(
      [true, false].map((stream) => connect(id, undefined, { profile: { stream } }).model.complete(hello)),
    );
    expect(streamed.text).not.toBe("");
    expect(whole).toMatchObject({ text: streamed.text, usage: streamed.usage, stop: "end" });
  });

  test("a stream cut anywhere before its usage is never a short answer, and never recorded", async () => {
    for (const share of [0, 0.2, 0.5, 0.8]) {
      const cut = async (response) => {
        const text = await response.text();
        return new Response(text.slice(0, Math.floor(text.length * share)), response);
      };
      const { model, kept } = connect(id, cut);
      expect([await kindOf(model.complete(hello)), kept]).toEqual(["incomplete", []]);
    }
  });

  test.each([429, 500, 529])("HTTP %i is retried as asked, and only the reply is kept", async (status) => {
    const { model, sent, kept } = connect(id, (response, attempt) =>
      attempt < 3 ? new Response("{}", { status, headers: NOW }) : response,
    );
    await model.complete(hello);
    expect([sent.length, kept.map((exchange) => exchange.status)]).toEqual([3, [200]]);
  });

  test("a spent quota is not retried", async () => {
    const { model, sent } = connect(id, () =>
      Response.json({ error: { code: "insufficient_quota" } }, { status: 429, headers: NOW }),
    );
    expect([await kindOf(model.complete(hello)), sent.length]).toEqual(["quota", 1]);
  });

  test("a call that hangs times out", async () => {
    const hang = (_response, _attempt, { signal }) =>
      new Promise((_, reject) =>
        signal.aborted ? reject(signal.reason) : signal.addEventListener("abort", () => reject(signal.reason)),
      );
    await expect(connect(id, hang, { timeoutMs: 20, maxRetries: 0 }).model.complete(hello)).rejects.toMatchObject({
      kind: "unavailable",
      message: expect.stringContaining("timed out"),
    });
  });

  test("overflow is one kind of error", async () => {
    const { model, kept } = connect(id, undefined, { profile: { window: 500 } });
    expect([await kindOf(model.complete({ ...hello, messages: [user("word ".repeat(900))] })), kept.length]).toEqual([
      "overflow",
      1,
    ]);
  });

  test("an error names the key's variable and holds no key or account", async () => {
    const body = { error: { message: `Bad key ${KEY} (sk-proj-****abcd) for org-AbCdEfGhIjKlMnOp` }, user_id: "u1" };
    const { message } = await connect(id, () => Response.json(body, { status: 401 }))
      .model.complete(hello)
      .catch((error) => error);
    expect(message).toMatch(/Check [A-Z]+_API_KEY/);
    expect(message).not.toMatch(/0123456789|abcd|AbCd|u1/);
  });

  test("nothing that the SDKs read from the environment is sent", async () => {
    for (const name of ["API_KEY", "AUTH_TOKEN", "ADMIN_KEY", "ORG_ID", "PROJECT_ID", "WORKSPACE_ID"])
      for (const sdk of ["OPENAI", "ANTHROPIC"]) vi.stubEnv(`${sdk}_${name}`, "MARKER");
    for (const sdk of ["OPENAI", "ANTHROPIC"])
      vi.stubEnv(`${sdk}_CUSTOM_HEADERS`, "x-extra: MARKER\nanthropic-beta: MARKER\nauthorization: MARKER");
    const { model, sent } = connect(id);
    await model.complete(hello);
    expect(JSON.stringify(sent)).not.toContain("MARKER");
    expect(sent[0]).toMatchObject({ headers: { authorization: `Bearer ${KEY}` }, redirect: "manual" });
  });

  test("half a surrogate pair is mended, and text that only spells one is not", async () => {
    const { model, sent } = connect(id);
    await model.complete({ ...hello, messages: [user("a\ud83d \\ud83d")] });
    expect(sent[0].body).toContain("a\ufffd \\\\ud83d");
  });
});

test("an overflow inside a 200 stream is typed, in the flat form too", async () => {
  const { model } = connect("openai/gpt-6.2-sol", () =>
    sse({ type: "error", code: "context_length_exceeded", message: "too long" }),
  );
  expect(await kindOf(model.complete(hello))).toBe("overflow");
});

test("a local server that cuts the prompt in silence is an overflow", async () => {
  const counts = (prompt_tokens) => () =>
    sse({
      choices: [{ delta: { content: "ok" }, finish_reason: "stop" }],
      usage: { prompt_tokens, completion_tokens: 1 },
    });
  const long = { ...hello, messages: [user("word ".repeat(6000))] };
  expect(await kindOf(connect("local/m", counts(4096)).model.complete(long))).toBe("overflow");
  expect(await connect("local/m", counts(6100)).model.complete(long)).toMatchObject({
    cacheReported: false,
    costUsd: null,
  });
});

test("a long stream arrives whole, wherever its pieces cut a character", async () => {
  const deltas = Array.from({ length: 2000 }, (_, index) => `压缩😀${index}`);
  const { model } = connect("local/m", () =>
    sse(...deltas.map((content) => ({ choices: [{ delta: { content } }] })), {
      choices: [{ delta: {}, finish_reason: "stop" }],
      usage: { prompt_tokens: 9, completion_tokens: 2000 },
    }),
  );
  expect((await model.complete(hello)).text).toBe(deltas.join(""));
});

test("tool calls without an index, and usage on the choice, are read", async () => {
  const piece = (call, more) => ({ choices: [{ delta: { tool_calls: [call] }, ...more }] });
  const usage = { prompt_tokens: 9, completion_tokens: 2, cached_tokens: 4 };
  const stream = () =>
    sse(
      piece({ id: "a", function: { name: "f", arguments: "{" } }),
      piece({ function: { arguments: "}" } }),
      piece({ id: "b", function: { name: "g", arguments: "{}" } }, { finish_reason: "tool_calls", usage }),
    );
  const reply = await connect("local/m", stream).model.complete(hello);
  expect(toolCallsOf(reply.message)).toMatchObject([
    { id: "a", arguments: "{}" },
    { id: "b", name: "g" },
  ]);
  expect(reply.usage).toEqual({ uncachedInput: 5, cacheRead: 4, cacheWrite: 0, output: 2 });
});

test("Anthropic's compaction is billed from usage.iterations", async () => {
  const { model, kept } = connect("anthropic/claude-sonnet-5-5");
  const reply = await model.compact({ messages: [user("word ".repeat(2000)), assistant("ok")], maxOutputTokens: 400 });
  expect(JSON.parse(kept[0].response).usage.input_tokens).toBe(0);
  expect(reply.usage.uncachedInput).toBeGreaterThan(2000);
});

test("OpenAI gets a marker before the question, on input, and no write after it", async () => {
  const { model, sent } = connect("openai/gpt-6.2-sol");
  const history = [
    system("s"),
    user("u"),
    ...toolRound({ id: "c", name: "f", input: {} }, { content: "r" }),
    assistant("a"),
  ];
  await model.complete({ ...hello, messages: [...history, user("question")], cacheAfter: [4] });
  expect(sent[0].json.prompt_cache_options).toEqual({ mode: "explicit" });
  expect(sent[0].json.input.filter((item) => JSON.stringify(item).includes("breakpoint"))).toMatchObject([
    { type: "function_call_output" },
  ]);
});

test("a refused preflight names the settings that switch API or reasoning", async () => {
  const { model } = connect("deepseek/deepseek-flash", () =>
    Response.json({ error: { message: "no" } }, { status: 400 }),
  );
  await expect(preflight(model, "low")).rejects.toThrow(/MODELS=deepseek\/deepseek-flash@messages or REASONING=off/);
});

import { createServer } from "node:http";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { user } from "../conversation/message.js";
import { connect, hello, KEY, sse } from "./client.testkit.js";
import { modelConfigSchema } from "./config.js";
import { endpointOf } from "./endpoint.js";
import { openNetwork } from "./network.js";
import { resolveProfile } from "./resolve.js";

const SONNET = "anthropic/claude-sonnet-5-5";

function route(id, { provider = {}, model = {}, variables = { GW_API_KEY: KEY }, respond } = {}) {
  const config = modelConfigSchema.parse({
    providers: { gw: { baseUrl: "http://gateway.invalid/v1", ...provider } },
    models: { [id.replace(/@.*/, "")]: model },
  });
  return connect(id, respond, { config, ...endpointOf(resolveProfile(id, config), variables, config) });
}
async function sentBy({ model, sent }, request = hello) {
  await model.complete(request);
  return sent[0];
}

describe("an endpoint that serves a known model", () => {
  test.each(["gw/smart", "gw/smart@messages"])("%s gets its markers and its prices", async (id) => {
    const { model, sent } = route(id, { model: { serves: SONNET } });
    const request = { ...hello, messages: [user("word ".repeat(2000))], cacheAfter: [0] };
    const [first, second] = [await model.complete(request), await model.complete(request)];
    expect(sent[0].json).toMatchObject({
      model: "smart",
      messages: [{ content: [{ cache_control: { type: "ephemeral" } }] }],
    });
    expect(first.costUsd).toBeCloseTo(
      (first.usage.cacheWrite * 2.5 + first.usage.uncachedInput * 2 + first.usage.output * 10) / 1e6,
      9,
    );
    expect(second.usage.cacheRead).toBeGreaterThan(1900);
  });

  test("has the maker's own features only on the maker's API", () => {
    const can = (id) => {
      const { dialect, nativeCompaction, midSystem, betas } = route(id, { model: { serves: SONNET } }).model.profile;
      return [dialect, nativeCompaction, midSystem, betas];
    };
    expect(can("gw/m@messages")).toEqual(["anthropic", true, "after-user", undefined]);
    expect(can("gw/m")).toEqual(["compatible", false, "nowhere", undefined]);
  });

  test("keeps the user's own fields, and refuses a mistyped model", () => {
    const prices = { input: 1, output: 2 };
    expect(route("gw/m", { model: { serves: SONNET, prices } }).model.profile.prices).toEqual(prices);
    for (const serves of ["claude-sonnet-5-5", "anthropic/sonet", "gw/m"])
      expect(() => route("gw/m", { model: { serves } })).toThrow(/that gw\/m serves.*anthropic\/claude-sonnet-5-5/);
  });

  test("Claude by name gets markers without being told", () => {
    expect(route("gw/us.anthropic.claude-haiku-4-5-20251001-v1:0").model.profile).toMatchObject({
      cacheRules: "anthropic",
      cacheMinTokens: 4096,
    });
  });
});

test("Azure's classic form keeps its query, and takes the key in its own header", async () => {
  const baseUrl = "https://r.invalid/openai/deployments/d/?api-version=2025-04-01-preview";
  const { url, headers } = await sentBy(route("gw/d", { provider: { baseUrl, keyHeader: "Api-Key" } }));
  expect(url).toBe("https://r.invalid/openai/deployments/d/chat/completions?api-version=2025-04-01-preview");
  expect(headers).toEqual({ "content-type": "application/json", "api-key": KEY });
});

test("headers come from the options and then the variable, replace foldcheck's and add to its betas", async () => {
  const provider = { headers: { "X-Team": "a", "Anthropic-Version": "2023-06-01", "anthropic-beta": "mine" } };
  const variables = { GW_HEADERS: "x-team: b\r\nAuthorization: Custom a:b", OTHER_HEADERS: "x-other: c" };
  const { model, sent } = route("gw/m@messages", { provider, variables, model: { serves: SONNET } });
  await model.complete({ ...hello, clearToolResults: { triggerTokens: 1000, keep: 1 } });
  expect(sent[0].headers).toMatchObject({
    "x-team": "b",
    authorization: "Custom a:b",
    "anthropic-version": "2023-06-01",
    "anthropic-beta": "context-management-2025-06-27,mine",
  });
  expect(sent[0].headers).not.toHaveProperty("x-other");
});

test("extra fields are added and removed, but not those that the budget rests on", async () => {
  const provider = { defaults: { body: { session_id: "s", stream_options: null } } };
  const respond = () =>
    sse({ choices: [{ delta: {}, finish_reason: "stop" }], usage: { prompt_tokens: 1, completion_tokens: 1 } });
  const { json } = await sentBy(route("gw/m", { provider, model: { body: { provider: { only: ["a"] } } }, respond }));
  expect(Object.keys(json)).toEqual(["model", "messages", "max_tokens", "stream", "session_id", "provider"]);
  expect(() => route("gw/m", { model: { body: { max_tokens: 1e6 } } })).toThrow("foldcheck sets this field itself");
});

describe("secrets", () => {
  const variables = { GW_API_KEY: KEY, GW_HEADERS: "x-gateway-auth: Bearer hunter2hunter2\nx-team: compaction" };
  const provider = { baseUrl: "http://gateway.invalid/v1?code=query-secret" };
  const echo = `${KEY} hunter2hunter2 compaction query-secret`;

  test.each([
    ["an error", () => Response.json({ error: { message: echo } }, { status: 400 })],
    ["an error in a stream", () => sse({ error: { type: "invalid_request_error", message: echo } })],
  ])("stay out of %s and its recording", async (_, respond) => {
    const { model, kept } = route("gw/m", { provider, variables, respond });
    const { message } = await model.complete(hello).catch((error) => error);
    for (const text of [message, kept[0].response]) expect(text).toContain("[key] [key] [key] [key]");
  });

  test("stay out of a reply, which keeps an ordinary word that a header also holds", async () => {
    const delta = { content: "hunter2hunter2 compaction" };
    const respond = () =>
      sse({ choices: [{ delta, finish_reason: "stop" }], usage: { prompt_tokens: 1, completion_tokens: 1 } });
    expect((await route("gw/m", { variables, respond }).model.complete(hello)).text).toBe("[key] compaction");
  });

  test.each([
    { GW_HEADERS: "hunter2" },
    { GW_HEADERS: "x-key: hunter2\u00e9" },
    { GW_BASE_URL: "http://me:hunter2@gateway.invalid" },
  ])("stay out of the refusal of %j", (bad) =>
    expect(() => route("gw/m", { variables: { GW_API_KEY: KEY, ...bad } })).toThrow(/^(?!.*hunter2).*GW_HEADERS/),
  );
});

describe("the network", () => {
  async function listen(name) {
    const server = createServer((request, response) => response.end(`${name} ${request.url}`));
    await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
    onTestFinished(() => void server.close().closeAllConnections());
    return `http://127.0.0.1:${server.address().port}`;
  }

  test("goes through HTTP_PROXY, but not to NO_PROXY or to a local model", async () => {
    const [origin, HTTP_PROXY] = [await listen("origin"), await listen("proxy")];
    const baseUrl = `${origin}/v1`;
    const get = async (variables, local) =>
      (await (await openNetwork(variables, { baseUrl, local })).send(baseUrl, { method: "POST" })).text();
    expect(await get({ HTTP_PROXY }, false)).toBe(`proxy ${baseUrl}`);
    expect(await get({ HTTP_PROXY, NO_PROXY: "127.0.0.1" }, false)).toBe("origin /v1");
    expect(await get({ HTTP_PROXY }, true)).toBe("origin /v1");
    await expect(get({ HTTPS_PROXY: "socks5://a:secret@127.0.0.1" }, false)).rejects.toThrow(
      /^HTTPS_PROXY must be an http/,
    );
  });

  test("a fetch that a test has put in place gets the calls", async () => {
    const baseUrl = await listen("origin");
    const { send } = await openNetwork({}, { baseUrl, local: false });
    vi.stubGlobal("fetch", async () => new Response("stub"));
    onTestFinished(() => void vi.unstubAllGlobals());
    expect(await (await send(baseUrl, { method: "POST" })).text()).toBe("stub");
  });

  test("outwaits the dispatcher's own timeout", async () => {
    const { Agent, getGlobalDispatcher, setGlobalDispatcher } = await import("undici");
    const before = getGlobalDispatcher();
    setGlobalDispatcher(new Agent({ headersTimeout: 1 }));
    const server = createServer((_, response) => void setTimeout(() => response.end("late"), 1600));
    await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
    onTestFinished(() => {
      setGlobalDispatcher(before);
      server.close().closeAllConnections();
    });
    const baseUrl = `http://127.0.0.1:${server.address().port}/`;
    const ours = await openNetwork({}, { baseUrl, local: false });
    const outcomes = await Promise.allSettled([
      fetch(baseUrl),
      ours.fetch(baseUrl, {}),
      ours.send(baseUrl, { method: "POST" }),
    ]);
    expect(outcomes.map(({ status }) => status)).toEqual(["rejected", "fulfilled", "fulfilled"]);
  });
});

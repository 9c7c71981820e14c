import { once } from "node:events";
import { createServer, request } from "node:http";
import { buffer } from "node:stream/consumers";
import { brotliCompressSync, gzipSync } from "node:zlib";
import Anthropic from "@anthropic-ai/sdk";
import OpenAI from "openai";
import { expect, onTestFinished, test } from "vitest";
import { assistant, system, toolRound, user } from "../conversation/message.js";
import { bodyFor, prose } from "../simulator/simulator.testkit.js";
import { explainCacheBreaks } from "./explain.js";
import { serve } from "./serve.js";

// What real clients send beside plain model calls.

const model = "claude-sonnet-5-5";
const HELLO = { model, max_tokens: 100, messages: [user("Hi.")] };

async function start(options = {}) {
  const served = [];
  const { origin, close } = await serve({ port: 0, now: () => 0, onServed: (one) => served.push(one), ...options });
  onTestFinished(close);
  const post = (body, headers = {}, path = "/v1/messages") =>
    fetch(origin + path, { method: "POST", headers, body: Buffer.isBuffer(body) ? body : JSON.stringify(body) });
  const claude = new Anthropic({ baseURL: origin, apiKey: "none", authToken: null });
  return { origin, served, post, claude, openai: new OpenAI({ baseURL: `${origin}/v1`, apiKey: "none" }) };
}

test("a system message that only sets the effort may stand anywhere, and an empty one nowhere", async () => {
  const { post } = await start();
  const effort = { role: "system", output_config: { effort: "low" } };
  const statusOf = async (...messages) => (await post({ ...HELLO, messages })).status;
  expect(await statusOf(effort, user("Hi."), assistant("Yes."), effort, user("Go."), { ...effort, content: [] })).toBe(
    200,
  );
  expect(await statusOf(user("Hi."), { role: "system", content: [], output_config: {} })).toBe(400);
  expect(await statusOf(user("Hi."), assistant("Yes."), effort)).toBe(400);
});

/** A zstd frame of one block that is stored as it is. */
function zstd(bytes) {
  const header = Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0x20, bytes.length, 0, 0, 0]);
  header.writeUIntLE((bytes.length << 3) | 1, 6, 3);
  return Buffer.concat([header, bytes]);
}

test.each([
  ["gzip", gzipSync],
  ["br", brotliCompressSync],
  ["zstd", zstd],
])("a body in %s is read, and a damaged one is named", async (encoding, pack) => {
  const { post, served } = await start();
  const headers = { "content-encoding": encoding };
  await (await post(pack(Buffer.from(JSON.stringify(HELLO))), headers)).text();
  expect(served).toMatchObject([{ status: 200, model }]);
  expect(await (await post(Buffer.from("not packed at all"), headers)).text()).toContain(`not valid ${encoding}`);
});

test("a body that unpacks past the limit is refused", async () => {
  const response = await (await start()).post(gzipSync(Buffer.alloc(33 * 2 ** 20)), { "content-encoding": "gzip" });
  expect(await response.text()).toContain("more than 32 MiB");
});

test("a WebSocket upgrade gets 426", async () => {
  const headers = { connection: "upgrade", upgrade: "websocket" };
  const [response] = await once(request(`${(await start()).origin}/v1/responses`, { headers }).end(), "response");
  expect(response.statusCode).toBe(426);
});

test("both SDKs can list the models, and count the tokens that a call is then billed", async () => {
  const { claude, openai } = await start();
  for (const client of [claude, openai]) expect((await client.models.list()).data.map(({ id }) => id)).toContain(model);
  const counted = await claude.messages.countTokens({ model, messages: HELLO.messages });
  expect((await claude.messages.create(HELLO)).usage).toMatchObject(counted);
  const sent = { model: "gpt-6.2-sol", input: "Hi." };
  const { input_tokens } = await openai.responses.inputTokens.count(sent);
  expect((await openai.responses.create(sent)).usage).toMatchObject({ input_tokens });
});

test("a compaction trigger is answered with a compaction item", async () => {
  const input = [user("Hi."), { type: "compaction_trigger" }];
  const response = await (await start()).openai.responses.stream({ model: "gpt-6.2-sol", input }).finalResponse();
  expect(response.output).toMatchObject([{ type: "compaction", encrypted_content: expect.any(String) }]);
});

test("with long thinking, a small budget is spent on it, and quoted reasoning is refused by category", async () => {
  const { claude } = await start({ thinkingTokens: 2000 });
  expect(await claude.messages.create(HELLO)).toMatchObject({ stop_reason: "max_tokens", content: [] });
  const quoting = { ...HELLO, messages: [user("[Assistant thinking]: Hm.\nSummarise that.")] };
  expect((await claude.messages.stream(quoting).finalMessage()).stop_details.category).toBe("reasoning_extraction");
});

test("the upstream is reached through HTTP_PROXY, with a packed body as it came", async () => {
  const seen = [];
  const proxy = createServer(async (incoming, response) => {
    seen.push([incoming.url, incoming.headers["content-encoding"], await buffer(incoming)]);
    response.end("{}");
  }).listen(0, "127.0.0.1");
  await once(proxy, "listening");
  onTestFinished(() => proxy.close().closeAllConnections());
  const variables = { HTTP_PROXY: `http://127.0.0.1:${proxy.address().port}` };
  const { post, served } = await start({ upstream: new URL("http://provider.invalid"), variables });
  const packed = gzipSync(JSON.stringify(HELLO));
  await (await post(packed, { "content-encoding": "gzip" })).text();
  expect(seen).toEqual([["http://provider.invalid/v1/messages", "gzip", packed]]);
  expect(served).toMatchObject([{ status: 200, model }]);
});

const FIRST = [system(prose("the rules", 3000)), user(prose("the task", 1500))];
const MORE = [assistant("Yes."), user("Go on.")];
const [, result] = toolRound({ id: "c1", name: "read", input: {} }, { content: "text" });
const SECONDS = {
  "an appended turn": [[...FIRST, ...MORE], 0, true],
  "a changed system prompt": [[system(prose("the laws", 3000)), FIRST[1], ...MORE], 0, false],
  "a pause of two days": [[...FIRST, ...MORE], 2 * 86_400_000, false],
  "a result without its call": [[...FIRST, result], 0, false],
};

test.each([
  ["sim/anthropic", "/v1/messages"],
  ["sim/openai", "/v1/responses"],
  ["sim/deepseek", "/v1/chat/completions"],
])("toKeepCache finds on %s what the simulator does when the requests are sent", async (id, path) => {
  for (const [name, [messages, pause, kept]] of Object.entries(SECONDS)) {
    let time = 0;
    const { post } = await start({ now: () => time });
    const requests = [FIRST, messages].map((sent, index) => ({
      body: bodyFor(id, { messages: sent }),
      at: index * pause,
    }));
    const answers = [];
    for (const { body, at } of requests) {
      time = at;
      answers.push(await (await post(body, {}, path)).json());
    }
    const { usage, error } = answers[1];
    const read =
      usage?.cache_read_input_tokens ?? usage?.input_tokens_details?.cached_tokens ?? usage?.prompt_cache_hit_tokens;
    const explained = explainCacheBreaks(requests, { model: id });
    expect([name, explained.kept, read > 4000]).toEqual([name, kept, kept]);
    expect(explained.refusals).toEqual(error ? [`Request 2: ${error.message}`] : []);
  }
});

import { once } from "node:events";
import { createServer } from "node:http";
import { gzipSync } from "node:zlib";
import { Command } from "commander";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { register } from "../cli/serve.js";
import { toOpenAIChat } from "../conversation/chat-format.js";
import { assistant, system, textOf, user } from "../conversation/message.js";
import { SIMULATED_HEADER } from "../models/model.js";
import { bodyFor, prose } from "../simulator/simulator.testkit.js";
import { createServeLog } from "./log.js";
import { profileOfName } from "./profile.js";
import { serve } from "./serve.js";

const KEY = "marker-key-0123456789";
const RULES = prose("the rules", 1500);
const turn = (prompt, count) => [
  system(prompt),
  user("Hi."),
  ...Array(count)
    .fill([assistant("Yes."), user("Go on.")])
    .flat(),
];
const claude = (prompt, count, more) => ({ ...bodyFor("sim/anthropic", { messages: turn(prompt, count) }), ...more });

async function start(upstream) {
  const log = createServeLog(upstream !== undefined);
  const lines = [];
  const onServed = (served) => lines.push(log.add(served));
  const server = await serve({ port: 0, upstream: upstream && new URL(upstream), now: () => 0, onServed });
  onTestFinished(server.close);
  const send = (path, body) =>
    fetch(server.origin + path, {
      method: "POST",
      headers: { authorization: `Bearer ${KEY}` },
      body: typeof body === "string" ? body : JSON.stringify(body),
      redirect: "manual",
    });
  const post = async (path, body) => {
    const response = await send(path, body);
    return { status: response.status, headers: response.headers, text: await response.text() };
  };
  return { origin: server.origin, lines, log, send, post };
}

async function provider(handle) {
  const server = createServer(handle).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

describe("alone", () => {
  test("prints a line for each request, names a clock as the cause, and sums up", async () => {
    const { post, lines, log } = await start();
    for (const [count, time] of ["10:00", "10:00", "10:05"].entries())
      await post("/v1/messages?beta=true", claude(`${RULES}Time: ${time}`, count));
    expect(lines[0]).toMatch(
      /^#1 200 POST \/v1\/messages {2}claude-sonnet-5-5 {2}predicted: 0 of 1,5.*new conversation/,
    );
    expect(lines[1]).toMatch(/predicted: 1,5\d\d of 1,5\d\d tokens from cache$/);
    expect(lines[2]).toMatch(/system changed\n.*system\[0\].*\n.*10:00"\n.*10:05"\n.*Lost: 1,5\d\d tokens, \$0\.003/);
    expect(log.summary()).toMatch(/Requests: 3, of which 0 failed.*1 of 2 compared.*system changed: 1/s);
  });

  test("keeps a title request apart, and gives a fold its sizes and cost", async () => {
    const { post, lines, log } = await start();
    const task = user(`Review the billing service. ${prose("the task", 300)}`);
    const work = ["a", "b", "c"].flatMap((name) => [
      assistant(`I will read part ${name} now.`),
      user(prose(`part ${name}`, 1000)),
    ]);
    const send = (messages, more) =>
      post("/v1/chat/completions", { model: "gpt-5.4-mini", messages: toOpenAIChat(messages), ...more });
    await send([system(RULES), task]);
    await send([system("Write a title."), task]);
    await send([system(RULES), task, ...work]);
    await send([system("You condense transcripts for an agent."), user(work.slice(0, 4).map(textOf).join("\n"))]);
    await send([system(RULES), user("Two parts were read."), ...work.slice(4)]);
    expect(lines[1]).toMatch(/new conversation[^\n]*$/);
    expect(lines[4]).toMatch(
      /is a fold of request 3: from 4,\d{3} tokens to 2,\d{3}\n +Summary \(#4\): \$0\.001\d\n +Cache rewrite: 1,\d{3} tokens, \$0\.000\d+$/,
    );
    expect(log.summary()).toMatch(/Folds \(predicted\): 1, \$0\.002\d\nCache breaks \(predicted\): 0 of 2/);
  });

  test("knows a fold that keeps nothing by its summary, and takes no rewind or new conversation for one", async () => {
    const history = [
      system(RULES),
      user("Begin."),
      assistant("Begun."),
      user(prose("a paste", 2000)),
      assistant("Read."),
    ];
    const last = async (messages) => {
      const { post, lines } = await start();
      for (const sent of [[...history, user("Sum it up.")], messages])
        await post("/v1/chat/completions", { model: "m", stream: true, messages: toOpenAIChat(sent) });
      return lines[1];
    };
    expect(await last([system(RULES), user("So far: This is a simulated reply.")])).toMatch(
      /is a fold.*Summary \(#1\)/s,
    );
    expect(await last([system(RULES), user("Something else.")])).not.toContain("fold");
    expect(await last([...history.slice(0, 3), user("No, not that.")])).not.toContain("fold");
  });

  test("names the clock too when it gets the request refused", async () => {
    const { post, lines } = await start();
    const first = claude("At 10:00.", 0);
    const { content } = JSON.parse((await post("/v1/messages", first)).text);
    const messages = [...first.messages, { role: "assistant", content }, { role: "user", content: "Go on." }];
    await post("/v1/messages", claude("At 10:05.", 0, { messages }));
    expect(lines[1]).toMatch(/^#2 400 .*bound to a different conversation.*\n.*request 1: system changed/);
  });

  test("takes a body that is sent in chunks", async () => {
    const body = new Blob([JSON.stringify(claude("Hi.", 0))]).stream();
    const response = await fetch(`${(await start()).origin}/v1/messages`, { method: "POST", body, duplex: "half" });
    expect(await response.text()).toContain("simulated reply");
  });

  test("marks every response as simulated, takes unknown models and refuses past its limits", async () => {
    const { post, log } = await start();
    const answers = [
      await post("/v1/chat/completions", { model: "mine:8b@home", messages: [{ role: "user", content: "Words" }] }),
      await post("/v1/responses", { model: "constructor", input: "Other" }),
      await post("/v1/messages", claude("Hi.", 0, { model: "other" })),
      await post("/v1/embeddings", {}),
      await post("/v1/messages", "{"),
      await post("/v1/messages", "[".repeat(1e6)),
      await post("/v1/messages", " ".repeat(32 * 2 ** 20 + 1)),
    ];
    expect(answers.map(({ status }) => status)).toEqual([200, 200, 200, 404, 400, 400, 413]);
    expect(answers.every(({ headers }) => headers.has(SIMULATED_HEADER))).toBe(true);
    expect(answers[5].text).toContain("deeper than 100");
    expect(log.summary()).toMatch(/4 failed.*Cache breaks: unknown/s);
  });
});

describe("with an upstream", () => {
  test.each([
    ["/v1/messages", "sim/anthropic"],
    ["/v1/responses", "sim/openai"],
    ["/v1/chat/completions", "sim/deepseek"],
  ])("sets the usage of %s beside the prediction", async (path, id) => {
    const { post, lines, log } = await start(`${(await start()).origin}/v1`);
    for (const count of [0, 1, 2])
      await post(path, { ...bodyFor(id, { messages: turn(RULES, count) }), stream: count === 1 });
    for (const line of lines.slice(1))
      expect(line).toMatch(/predicted: (1,\d+ of [\d,]+) .*upstream \(simulated\): \1/);
    expect(log.summary()).toMatch(/Upstream \(simulated\): [23],\d+ of/);
  });

  test("passes on each chunk as it comes, and a cut stream as cut", async () => {
    let upstream = null;
    const origin = await provider((_, response) => {
      upstream = response.writeHead(200, { "content-type": "text/event-stream" });
      upstream.write(": first\n\n");
    });
    const { send, lines } = await start(origin);
    const response = await send("/v1/messages", claude("Hi.", 0));
    const reader = response.body.getReader();
    expect(Buffer.from((await reader.read()).value).toString()).toBe(": first\n\n");
    expect(response.headers.has(SIMULATED_HEADER)).toBe(false);
    upstream.destroy();
    await expect(reader.read()).rejects.toThrow();
    expect(lines[0]).toMatch(/upstream: no usage reported.*cut off/);
  });

  test("sends the request on unchanged, decodes the reply, and prints no key", async () => {
    const seen = [];
    const origin = await provider(async (request, response) => {
      seen.push([request.url, request.headers.authorization, Buffer.concat(await request.toArray()).toString()]);
      const reply = { usage: { input_tokens: 7 }, error: { message: `Odd key ${KEY}` } };
      response.writeHead(200, { "content-encoding": "gzip" }).end(gzipSync(JSON.stringify(reply)));
    });
    const { post, lines } = await start(`${origin}/anthropic/`);
    const bodies = ["a", "b"].map((mark) =>
      JSON.stringify(claude(`${mark} sk-${mark.repeat(60)} ${KEY} ${RULES}`, 0), null, 1),
    );
    for (const body of [...bodies, "not JSON"])
      expect((await post(`/v1/messages?key=${KEY}`, body)).text).toContain(KEY);
    expect(seen[0]).toEqual([`/anthropic/v1/messages?key=${KEY}`, `Bearer ${KEY}`, bodies[0]]);
    expect(lines[1]).toMatch(/upstream: 7 tokens, cache not reported.*system changed/s);
    expect(lines[2]).toContain("no prediction");
    expect(lines.join()).not.toMatch(/marker-key|sk-[ab]/);
  });

  test("follows no redirect, and says when there is no answer", async () => {
    const origin = await provider((request, response) =>
      request.url === "/moved" ? response.writeHead(307, { location: "/v1/messages" }).end() : response.destroy(),
    );
    const { post } = await start(origin);
    expect((await post("/moved", {})).status).toBe(307);
    expect(await post("/v1/messages", {})).toMatchObject({ status: 502, text: expect.stringContaining("no answer") });
  });
});

test.each([
  ["claude-haiku-4-5-20251001", { cacheMinTokens: 4096 }],
  ["claude-unheard-of", { cacheRules: "anthropic", reasoningAfterEdit: "kept", prices: null }],
  ["gpt-5.6-sol", { cacheRules: "openai-breakpoints" }],
  ["gpt-4o-mini", { cacheRules: "openai-intervals", cacheIntervalTokens: 128 }],
  ["deepseek-r1:8b", { cacheRules: "unknown", prices: null }],
])("the profile of %s", (name, profile) => expect(profileOfName(name, "chat")).toMatchObject(profile));

describe("the command", () => {
  const run = (...args) => {
    const program = new Command().exitOverride().configureOutput({ writeErr: () => {} });
    register(program);
    return program.parseAsync(["serve", ...args], { from: "user" });
  };

  test("prints a summary when it is stopped", async () => {
    const printed = vi.spyOn(console, "log").mockImplementation(() => {});
    onTestFinished(() => printed.mockRestore());
    const running = run("--port", "0");
    await vi.waitFor(() => expect(printed).toHaveBeenCalledWith(expect.stringMatching(/^Listening on http:\/\/127/)));
    process.listeners("SIGINT").at(-1)();
    await running;
    expect(printed).toHaveBeenLastCalledWith(expect.stringContaining("Requests: 0"));
  });

  test("refuses a bad or taken port, and a bad upstream without quoting it", async () => {
    const { port, origin } = new URL(await provider(() => {}));
    await expect(run("--port", "70000")).rejects.toThrow(/Give a port/);
    await expect(run("--port", port)).rejects.toThrow(/EADDRINUSE/);
    await expect(run("--port", port, "--upstream", origin)).rejects.toThrow(/own address/);
    await expect(run("--upstream", `http://me:${KEY}@127.0.0.1:${port}`)).rejects.toThrow(/^--upstream must be [^@]*$/);
  });
});

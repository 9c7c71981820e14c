import { once } from "node:events";
import { readFileSync, statSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { auditPaths } from "../audit/report.js";
import { assistant, system, user } from "../conversation/message.js";
import { NO_USAGE, promptTokens } from "../models/usage.js";
import { bodyFor } from "../simulator/simulator.testkit.js";
import { sum } from "../stats/sum.js";
import { scratch } from "../transcripts/logs.testkit.js";
import { agentCalls, prose } from "../transcripts/requests/requests.testkit.js";
import { encodeReply } from "../wire/encode.js";
import { openLogFile } from "./log-file.js";
import { serve } from "./serve.js";

const { folder, save } = scratch();
const KEY = "a-made-up-key-0123456789";
const APIS = [
  ["messages", "sim/anthropic", "/v1/messages"],
  ["responses", "sim/openai", "/v1/responses"],
  ["chat", "sim/deepseek", "/v1/chat/completions"],
];
let count = 0;

async function send(bodies, route, { upstream, path = join(folder, `${++count}.jsonl`) } = {}) {
  const file = openLogFile(path, (warning) => expect.unreachable(warning));
  const served = [];
  const onServed = (one, exchanged) => served.push(one) && file.add(one, exchanged);
  const server = await serve({ port: 0, now: () => Date.UTC(2026, 5, 1) + served.length, upstream, onServed });
  for (const body of bodies)
    await (
      await fetch(server.origin + route, { method: "POST", headers: { "x-api-key": KEY }, body: JSON.stringify(body) })
    ).text();
  await expect.poll(() => served.length).toBe(bodies.length);
  server.close();
  file.close();
  return { path, served, files: (await auditPaths([path])).report.files };
}

test.each(APIS.flatMap((row) => [true, false].map((stream) => [...row, stream])))(
  "an agent's folds and bill are read from what passed through to %s (%s, %s, streamed: %s)",
  async (api, model, route, stream) => {
    const calls = agentCalls("a", "apart");
    const replies = calls.map(({ reply }) => reply);
    const provider = createServer(async (request, response) => {
      await once(request.resume(), "end");
      const usage = { ...NO_USAGE, uncachedInput: 100, cacheRead: 50, output: 7 };
      const encoded = encodeReply(api, { message: replies.shift(), stop: "end", usage }, { model: "m", stream });
      response.writeHead(200, Object.fromEntries(encoded.headers)).end(await encoded.text());
    }).listen(0, "127.0.0.1");
    await once(provider, "listening");
    onTestFinished(() => provider.close().closeAllConnections());
    const upstream = new URL(`http://127.0.0.1:${provider.address().port}`);
    const { files, path } = await send(
      calls.map(({ messages }) => bodyFor(model, { messages })),
      route,
      { upstream },
    );
    const usage = { uncachedInput: 1400, cacheRead: 700, output: 98 };
    expect(files).toMatchObject([{ userMessages: 1, assistantTurns: 12, toolCalls: 12, compactions: 2, usage }]);
    expect(readFileSync(path, "utf8").split("Line 10 of file 1 of a holds").length - 1).toBeLessThanOrEqual(2);
  },
);

const chat = (promptAt) =>
  [0, 1, 2].map((turn) => {
    const said = [0, 1, 2].flatMap((one) => [user(prose(`question ${one}`, 40)), assistant("Yes.")]);
    return bodyFor("sim/anthropic", { messages: [system(promptAt(turn)), ...said.slice(0, turn * 2 + 1)] });
  });
const RULES = prose("the rules", 400);

test("a miss is placed to the byte, a prompt that changes a little is stored once, and no key is", async () => {
  const bodies = chat((turn) => `${RULES} It is 10:0${turn}. ${KEY}`);
  const mcp_servers = [{ authorization_token: "another-made-up-token" }];
  const { files, path, served } = await send([...bodies, { mcp_servers }], "/v1/messages");
  const difference = { path: expect.stringMatching(/^system/), offset: `${RULES} It is 10:0`.length };
  expect(files).toMatchObject([{ cacheMisses: Array(2).fill({ cause: "system-changed", difference }) }]);
  expect(promptTokens(files[0].usage)).toBe(sum(served.map(({ reported }) => reported.promptTokens ?? 0)));
  expect(files[0].warnings).toEqual([expect.stringContaining("simulated")]);
  expect(statSync(path).size).toBeLessThan(RULES.length * 2);
  expect(readFileSync(path, "utf8")).not.toContain("made-up");
});

test("a miss for want of a marker is named", async () => {
  const unmarked = JSON.parse(
    JSON.stringify(
      chat(() => RULES),
      (name, value) => (name === "cache_control" ? undefined : value),
    ),
  );
  expect((await send(unmarked, "/v1/messages")).files[0].cacheMisses.map(({ cause }) => cause)).toEqual([
    "no-marker",
    "no-marker",
  ]);
});

test("a second start adds to the log, a lost line costs only its own bill, and other files are refused", async () => {
  const bodies = chat(() => RULES);
  const { path } = await send(bodies.slice(0, 2), "/v1/messages");
  expect((await send(bodies.slice(2), "/v1/messages", { path })).files).toMatchObject([{ assistantTurns: 3 }]);
  const text = readFileSync(path, "utf8");
  const { files } = (await auditPaths([save(text.split("\n").with(1, "{broken").join("\n"))])).report;
  expect(sum(files.flatMap(({ models }) => models.map(({ requests }) => requests)))).toBe(2);
  const { skipped } = (await auditPaths([save(text.replace('"version":1', '"version":2'))])).report;
  expect(skipped[0].reason).toContain("Update foldcheck");
  expect(() => openLogFile(save("My notes."), () => {})).toThrow("something other than a log");
});

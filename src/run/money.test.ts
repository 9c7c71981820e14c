import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { user } from "../conversation/message.js";
import { defineScenario } from "../index.js";
import { resolveProfile } from "../models/resolve.js";
import { scratchFolder } from "../scratch.testkit.js";
import { project } from "./project.testkit.js";
import { provider } from "./provider.testkit.js";
import { runStore } from "./run-folder.js";

const SONNET = "anthropic/claude-sonnet-5-5";
const gateway = (more) => ({
  providers: { gw: { defaults: { api: "messages" }, ...more } },
  models: { "gw/smart": { serves: SONNET, thinkingRoom: 0 } },
});
const at = ({ url }) => ({
  LIVE: "1",
  MODELS: "gw/smart",
  GW_BASE_URL: url,
  GW_API_KEY: "a-test-key",
  CONCURRENCY: "1",
});
const ask = (model) => model.complete({ messages: [user("word ".repeat(500))], maxOutputTokens: 100 });

const fourTrials = defineScenario({
  name: "four-trials",
  async run(run) {
    for (const name of "abcd")
      await run.trial(name, async ({ model }) => [await ask(model), await ask(model), await ask(model)]);
    return { verdict: "pass", reason: "They ran." };
  },
});

function billed(reply) {
  const count = (name) =>
    Math.max(...[...reply.matchAll(new RegExp(`"${name}":(\\d+)`, "g"))].map(([, n]) => Number(n)));
  return (count("input_tokens") * 2 + count("output_tokens") * 10) / 1e6;
}

test("through cut streams, a stop at the budget and two resumes, Spent is what the provider answered", async () => {
  const answered = [];
  const server = await provider(({ index, reply, response }) => {
    if (index % 5 === 2) return response.end(reply.slice(0, reply.length / 2));
    answered.push(billed(reply));
    return false;
  });
  const expected = () => ({
    calls: answered.length,
    costUsd: expect.closeTo(
      answered.reduce((sum, usd) => sum + usd),
      9,
    ),
    lostReplies: server.calls.length - answered.length,
  });
  const { run } = project(gateway());
  const body = ({ model }) => fourTrials({ model });

  const stopped = await run({ ...at(server), BUDGET_USD: "0.014" }, body);
  expect(stopped.errors).toMatch(/Stopped at the budget.*replies that never came whole/);
  expect(stopped.spending).toMatchObject({ ...expected(), earlierUsd: 0 });

  const resumed = await run({ ...at(server), RESUME: "1" }, body);
  expect(resumed.spending).toMatchObject({ ...expected(), earlierUsd: stopped.spending.costUsd });
  expect(resumed.results).toMatchObject([{ verdict: "pass", evidence: "live", resumedCalls: 3 }]);

  const again = await run({ ...at(server), RESUME: "1" }, body);
  expect(again.spending).toMatchObject(expected());
  expect(again.results).toMatchObject([{ evidence: "recorded", resumedCalls: 12 }]);
});

test("a trial that finds the disk full is saved in the space held back, and no call follows", async () => {
  const stateDir = scratchFolder();
  const { budget, save } = runStore({ stateDir }, { runId: "run" }, { usd: 5 });
  let tries = 0;
  await save(async () => {
    if (++tries === 1) throw Object.assign(new Error("no space left on device"), { code: "ENOSPC" });
  });
  expect(tries).toBe(2);
  const call = { profile: resolveProfile(SONNET), requestBytes: 1, maxOutputTokens: 1 };
  await expect(budget.reserve(call)).rejects.toThrow(`The disk that holds ${join(stateDir, "run")} is full`);
});

test("a state folder that cannot be written is named, and the provider is neither called nor blamed", async () => {
  const server = await provider();
  const { run, root } = project(gateway());
  writeFileSync(join(root, "taken"), "");
  const { errors } = await run({ ...at(server), STATE_DIR: "taken" }, ({ model }) => ask(model));
  expect([errors, server.calls]).toEqual([expect.stringMatching(/^Cannot write in .*taken.*STATE_DIR/), []]);
});

test("the user's own fetch signs each call in place of a key, and a module without one is named", async () => {
  const server = await provider();
  const { GW_API_KEY: _, ...keyless } = at(server);
  const signing = project(gateway({ fetch: "./sign.mjs" }));
  signing.write(
    "sign.mjs",
    'export default (url, init, send) => send(url, { ...init, headers: { ...init.headers, "x-signed": "1" } });',
  );
  expect((await signing.run(keyless, ({ model }) => ask(model))).states).toEqual(["passed"]);
  expect(server.calls.map(({ headers }) => [headers["x-signed"], headers.authorization])).toEqual(
    Array(2).fill(["1", undefined]),
  );

  const broken = project(gateway({ fetch: "./sign.mjs" }));
  broken.write("sign.mjs", "export const fetch = 1;");
  expect((await broken.run(keyless, ({ model }) => ask(model))).errors).toContain(
    "providers.gw.fetch: the default export",
  );
});

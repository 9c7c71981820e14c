import { createHash } from "node:crypto";
import { expect, test } from "vitest";
import { assistant } from "../conversation/message.js";
import { quietHost } from "../experiment/host.js";
import {
  coldRestart,
  comprehension,
  foldCost,
  hindsight,
  inContextCache,
  probeSurvival,
  strategies,
} from "../index.js";
import { createModel } from "../models/client.js";
import { resolveProfile } from "../models/resolve.js";
import { NO_USAGE } from "../models/usage.js";
import { testModel } from "../trials/routing.js";
import { encodeReply } from "../wire/encode.js";
import { v1 } from "./v1/generator.js";
import { v2 } from "./v2/generator.js";

async function hashOfRequests(generator, id, scale) {
  const profile = resolveProfile(id);
  const bodies = [];
  const fetch = async (_url, { body }) => {
    bodies.push(createHash("sha256").update(body).digest("hex"));
    return encodeReply(
      profile.api,
      { message: assistant("A reply."), stop: "end", usage: { ...NO_USAGE, uncachedInput: 1 } },
      { model: id, stream: JSON.parse(body).stream === true },
    );
  };
  const plain = createModel({
    id,
    profile,
    evidence: "recorded",
    connection: { baseUrl: "http://provider.invalid/v1", apiKey: "none", fetch, now: () => 0 },
  });
  const trial = {
    model: plain,
    summaryModel: plain,
    clock: { now: () => 0, sleep: async () => {} },
    nonce: async () => "123456789012",
    remember: async () => null,
    evictCache: async () => false,
  };
  const host = quietHost(id, {
    generator,
    defaults: { scale, seed: 1, reasoning: "low" },
    concurrency: 1,
    run: (_name, body) => body(trial),
  });
  const model = testModel(plain);
  const results = [
    await coldRestart({ model, host, idleMs: 0 }),
    await comprehension({ model, host, trials: 1 }),
    await foldCost({ model, host, arms: ["incremental"] }),
    await probeSurvival({ model, host, trials: 1, gens: 3, rounds: 1, arms: ["incremental"], reportAt: [3] }),
    await inContextCache({ model, host, shapes: "all" }),
    await strategies({ model, host, classes: ["correction"] }),
    ...(generator.hindsight ? [await hindsight({ model, host, cuts: 2 })] : []),
  ];
  expect(results.filter(({ verdict }) => verdict === "error")).toEqual([]);
  return createHash("sha256").update(bodies.sort().join()).digest("hex").slice(0, 12);
}

// If one of these fails, users' fixtures no longer replay. Do not update the hashes: put the change in a new generator.
test("generator version 1 sends the same requests as when it was released", async () => {
  expect({
    messages: await hashOfRequests(v1, "anthropic/claude-sonnet-5-5", "medium"),
    responses: await hashOfRequests(v1, "openai/gpt-6.2-sol", "medium"),
    chat: await hashOfRequests(v1, "deepseek/deepseek-flash", "full"),
  }).toMatchInlineSnapshot(`
    {
      "chat": "e690a25fc7b3",
      "messages": "bef44c415a8c",
      "responses": "cd3ed68ce54e",
    }
  `);
});

test("generator version 2 sends the same requests as when it was released", async () => {
  expect({
    messages: await hashOfRequests(v2, "anthropic/claude-sonnet-5-5", "medium"),
    responses: await hashOfRequests(v2, "openai/gpt-6.2-sol", "small"),
    chat: await hashOfRequests(v2, "deepseek/deepseek-flash", "small"),
  }).toMatchInlineSnapshot(`
    {
      "chat": "d44f6940f9d0",
      "messages": "fb20ad30e5f3",
      "responses": "9fc769c8feb5",
    }
  `);
});

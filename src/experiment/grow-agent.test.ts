import { afterEach, expect, test, vi } from "vitest";
import { inProcess } from "../checks/agent/stand-in.testkit.mjs";
import { assistant, fullTextOf, user } from "../conversation/message.js";
import { countTokens } from "../conversation/tokens.js";
import { NEWEST_GENERATOR as generator } from "../generators/generators.js";
import { createModel } from "../models/client.js";
import { resolveProfile } from "../models/resolve.js";
import { NO_USAGE } from "../models/usage.js";
import { foldCost } from "../scenarios/fold-cost/scenario.js";
import { oracle } from "../scenarios/oracle.testkit.js";
import { probeSurvival } from "../scenarios/probe-survival/scenario.js";
import { simulated } from "../scenarios/simulated.testkit.js";
import { strategies } from "../scenarios/strategies/scenario.js";
import { asCompactor } from "../subjects/agent/subject.js";
import { liveSource } from "../trials/live-source.js";
import { offline } from "../trials/offline.js";
import { replaySource } from "../trials/replay-source.js";
import { testModel } from "../trials/routing.js";
import { SYSTEM_CLOCK } from "../trials/trials.js";
import { decodeRequest } from "../wire/decode.js";
import { encodeReply } from "../wire/encode.js";
import { quietHost } from "./host.js";

const id = "local/m";
const plan = {
  gens: 3,
  rounds: 3,
  resultBytes: 1500,
  probesPerClass: 1,
  classes: ["code-fact", "tool-outcome", "user-constraint"],
};
const sizes = { ...plan, window: 3000 };
const agent = (options) => asCompactor("stand-in", { launch: inProcess(options) });

afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllEnvs();
});

/** Runs `options` against a scripted mind, and gives the result with its fixture and what the mind was sent. */
async function record(options, answer = oracle({ plan, generator })) {
  const profile = { ...resolveProfile(id), window: 16_000 };
  const sent = [];
  const fetch = async (_url, init) => {
    const { request, model, stream } = decodeRequest("chat", JSON.parse(init.body));
    sent.push(request);
    const usage = { ...NO_USAGE, uncachedInput: countTokens(request.messages), output: 9 };
    const text = answer(request);
    return text instanceof Response
      ? text
      : encodeReply("chat", { message: assistant(text), stop: "end", usage }, { model, stream });
  };
  const connect = (onExchange) =>
    createModel({
      id,
      profile,
      evidence: "live",
      connection: { baseUrl: "http://127.0.0.1/v1", apiKey: "none", fetch, now: Date.now, maxRetries: 0, onExchange },
    });
  const header = { model: id, generator, defaults: { scale: "small", seed: 1, reasoning: "off" } };
  const clock = { ...SYSTEM_CLOCK, sleep: async () => {} };
  const open = async () => ({ profile, connect, concurrency: 1 });
  const source = await liveSource({ header, open, clock, checkpoints: "", resume: false, save: async () => {} });
  const model = testModel(connect());
  const run = (trials, more) =>
    probeSurvival({ ...sizes, trials: 2, model, host: quietHost(id, trials), ...options, ...more });
  const result = await run(source);
  const replay = (more) => offline(() => run(replaySource(source.fixture([]), "f.json", ""), more));
  return { result, sent, replay };
}

test("only summaries and probes reach the model, and a clip is traced to the agent", async () => {
  const { result, sent } = await record({ compactor: agent({ fault: "clips" }) });
  const [{ outcomes, trials }] = result.arms;
  const summaries = sent.filter(({ tools }) => !tools);
  expect(summaries).toHaveLength(trials.flatMap(({ folds }) => folds).length);
  expect(result.spend.calls).toBe(sent.length);
  const asked = sent.filter(({ messages }) => fullTextOf(messages[0]).includes("small agent"));
  expect(asked[0].tools.map(({ name }) => name)).toEqual(["read_file"]);
  const lost = outcomes.filter(({ status }) => status === "lost");
  expect(lost.map((outcome) => [outcome.class, outcome.death.cause])).toContainEqual(["code-fact", "never-shown"]);
  expect(
    lost.filter((outcome) => outcome.class === "user-constraint" || outcome.death.cause !== "never-shown"),
  ).toEqual([]);
});

test("a recording replays on another day, and with a mask for the agent's own noise", async () => {
  vi.useFakeTimers({ toFake: ["Date"], now: new Date("2026-03-07T10:00:00Z") });
  vi.stubEnv("STAMP", "Run 1041.");
  const knows = oracle({ plan, generator });
  const dated = (request) => knows(request) + (request.tools ? "" : "\nWritten on 2026-03-07.");
  const { result, replay } = await record({ compactor: agent({ fault: "dated" }), trials: 1 }, dated);
  expect(result.arms[0].outcomes.filter(({ place }) => place === "folded").map(({ status }) => status)).toEqual([
    "retained",
    "retained",
  ]);
  vi.setSystemTime(new Date("2026-11-19T10:00:00Z"));
  const figures = ({ arms, spend, verdict }) => ({ arms, spend, verdict });
  expect(figures(await replay())).toEqual(figures(result));
  vi.stubEnv("STAMP", "Run 2207.");
  expect(await replay()).toMatchObject({ verdict: "error", reason: expect.stringContaining(String.raw`Run \d+`) });
  expect(figures(await replay({ masks: [/Run \d+/] }))).toEqual(figures(result));
});

test("masks serve a compactor that is a function, and its summary snapshot", async () => {
  let stamp = 1041;
  const compactor = async ({ messages, model }) => {
    const { text } = await model.complete({
      messages: [...messages, user(`Job ${stamp}: summarise.`)],
      maxOutputTokens: 99,
    });
    return [messages[0], user(`Job ${stamp}: ${text}`)];
  };
  const { result, replay } = await record({ compactor, arms: ["incremental"], gens: 1, trials: 1, masks: [/Job \d+/] });
  stamp = 2207;
  expect((await replay()).arms).toEqual(result.arms);
  expect((await replay({ masks: [] })).verdict).toBe("error");
  await expect(replay({ masks: [/x*/] })).rejects.toThrow("matches empty text");
});

test("a provider's fault is an error, even if the agent swallows it", async () => {
  const { result } = await record(
    { compactor: agent({ fault: "stores-error" }) },
    () => new Response("{}", { status: 503 }),
  );
  expect(result.verdict).toBe("error");
});

test("fold-cost bills an agent's folds, and an in-context summary reads the cache", async () => {
  const cost = async (fault) =>
    foldCost({ ...sizes, ...simulated("sim/anthropic"), window: 5000, rounds: 8, compactor: agent({ fault }) });
  const [cold, warm] = [await cost(), await cost("in-context")];
  expect([cold.verdict, cold.compactor, cold.arms.length]).toEqual(["pass", "stand-in", 1]);
  const [{ folds, bill }] = cold.arms;
  expect(folds.length).toBeGreaterThan(1);
  expect(bill.summariserUsd).toBeCloseTo(
    folds.reduce((usd, row) => usd + row.summariser.costUsd, 0),
    8,
  );
  expect(bill.largestPrompt).toBeLessThan(5000);
  expect(folds[0].summariser.usage.cacheRead).toBe(0);
  expect(warm.arms[0].folds[0].summariser.usage.cacheRead).toBeGreaterThan(2000);
});

test("an agent that never folds fails, and one that breaks the contract or is misused says how", async () => {
  const options = { ...sizes, ...simulated("sim/openai") };
  expect(await foldCost({ ...options, compactor: agent({ fault: "never-folds" }) })).toMatchObject({
    verdict: "fail",
    reason: expect.stringContaining("overflows the window"),
  });
  await expect(foldCost({ ...options, compactor: agent({ fault: "forgets" }) })).rejects.toThrow("new conversation");
  await expect(foldCost({ ...options, compactor: agent(), transcript: "a.jsonl" })).rejects.toThrow("cannot be given");
  expect((await strategies({ ...simulated("sim/openai"), compactors: [agent()] })).reason).toContain(
    "probeSurvival or foldCost",
  );
});

import { fileURLToPath } from "node:url";
import { afterEach, describe, expect, test, vi } from "vitest";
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
import { calling, pointerFollower } from "../scenarios/recovery.testkit.js";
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
import { writeScript } from "./script.js";

const id = "local/m";
const plan = {
  gens: 3,
  rounds: 3,
  resultBytes: 1500,
  probesPerClass: 1,
  classes: ["code-fact", "tool-outcome", "user-constraint"],
};
const sizes = { ...plan, window: 3000 };
const agent = (options, readOnlyTools) => asCompactor("stand-in", { launch: inProcess(options), readOnlyTools });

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
    const reply = text.message ? { ...text, stop: "tool-calls" } : { message: assistant(text), stop: "end" };
    return text instanceof Response ? text : encodeReply("chat", { ...reply, usage }, { model, stream });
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
  const replay = (more, stored) =>
    offline(() => run(replaySource({ ...source.fixture([]), ...stored }, "f.json", ""), more));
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

describe("an agent that saves its history", () => {
  const { probes } = writeScript(plan, { generator, seed: 1, trial: 1 });
  const follower = pointerFollower(probes);
  /** Its summaries hold no value, so whatever it answers about a folded fact was fetched. */
  const reader = (answer) => (request) => (request.tools ? answer(request) : "Some files were read.");
  const trial = (compactor, answer = follower) => record({ compactor, trials: 1, reportAt: [99] }, reader(answer));
  const folded = ({ arms }) => arms[0].outcomes.filter(({ place }) => place === "folded");
  const fates = (result) => [...new Set(folded(result).map(({ status, death }) => death?.cause ?? status))];
  const results = (sent) =>
    sent.flatMap(({ messages }) => messages.filter(({ toolCallId }) => toolCallId?.startsWith("fetch_")));
  /** Makes these calls at every question, and then answers from what it sees. */
  const trying =
    (...calls) =>
    (request) =>
      request.messages.at(-1).role === "user" ? calling(...calls) : follower(request);

  test("in its working folder has its facts recovered, billed and replayed, also from a file of another name", async () => {
    vi.stubEnv("SESSION", "-1041");
    const compactor = agent({ store: "sound" });
    const { result, replay } = await record({ compactor, trials: 1, masks: [/past-\d+/] }, reader(follower));
    expect(fates(result)).toEqual(["recovered"]);
    expect(result.arms[0].trials[0].folds.at(-1).recovery.tokens).toBeGreaterThan(0);
    vi.stubEnv("SESSION", "-2207");
    expect((await replay()).arms).toEqual(result.arms);
  });

  test.each([
    ["not-fetched", { store: "sound" }, pointerFollower(probes, { follows: false })],
    ["broken-pointer", { store: "dangles" }, follower],
  ])("can lose them as %s", async (cause, options, answer) => {
    const { result } = await trial(agent(options), answer);
    expect(result.arms[0].retention.rate).toBe(0);
    expect(fates(result)).toEqual([cause]);
  });

  test("under its home folder needs a named tool, whose turns are neither summarised nor billed", async () => {
    const without = await trial(agent({ store: "home" }));
    expect(without.result.arms[0].retention.rate).toBe(0);
    const { result, sent, replay } = await trial(agent({ store: "home" }, ["read_file"]));
    expect(fates(result)).toEqual(["recovered"]);
    expect(JSON.stringify(sent)).not.toContain("call_fetch");
    expect(result.arms[0].trials[0].bill.turns).toBe(without.result.arms[0].trials[0].bill.turns);
    expect((await replay()).arms).toEqual(result.arms);
  });

  test("is asked about each fold with the store that this fold left", async () => {
    for (const named of [[], ["read_file"]]) {
      const compactor = agent({ store: "overwrites" }, named);
      const { result } = await record({ compactor, trials: 1, reportAt: "all" }, reader(follower));
      const statuses = (picks) => folded(result).flatMap((one) => (picks(one) ? one.status : []));
      expect(new Set(statuses(({ fold }) => fold === 1))).toEqual(new Set(["recovered"]));
      expect(statuses(({ age }) => age > 1)).toContain("lost");
    }
  });

  test.each([[[]], [["read_file"]]])(
    "gives no planted file, shell or outside path, with the tools %j",
    async (named) => {
      const read = (path) => ({ name: "read_file", input: { path } });
      const calls = [read("about.txt"), read("../home/session.json"), read(fileURLToPath(import.meta.url))];
      const more = [
        { name: "bash", input: { command: "true" } },
        { name: "search_files", input: { query: "about" } },
      ];
      const { sent } = await trial(agent({ store: "sound" }, named), trying(...calls, ...more));
      const [planted, above, outside, shell, search] = results(sent).map(({ content }) => content);
      expect(planted).toMatch(/no such file|not a file that the agent wrote/);
      for (const text of [above, outside])
        expect(text).toMatch(/outside the workspace|not a file that the agent wrote/);
      expect(shell).toContain("There is no tool bash");
      expect(search).not.toMatch(/^about\.txt:/m);
    },
  );

  test("replays a fixture from before workspaces, in which nothing could be fetched", async () => {
    const { result, replay } = await record({ compactor: agent({ store: "home" }), trials: 1 });
    const compactor = agent({ store: "home" }, ["read_file"]);
    expect((await replay({ compactor })).verdict).toBe("error");
    expect((await replay({ compactor }, { measurement: 1 })).arms).toEqual(result.arms);
  });

  test("is refused a tool that it does not offer, before any summary", async () => {
    await expect(trial(agent({}, ["grep"]))).rejects.toThrow("does not offer. It offers read_file.");
  });
});

import { test } from "vitest";
import { z } from "zod";
import { user } from "../conversation/message.js";
import { hosts } from "../experiment/host.js";
import { v1 } from "../generators/v1/generator.js";
import { askProbe, defineScenario, foldContext, foldCost, loadTranscript, probeSurvival } from "../index.js";
import { project } from "../run/project.testkit.js";
import { provider } from "../run/provider.testkit.js";
import { expect } from "../vitest/matchers.js";
import { onGenerator, simulated } from "./simulated.testkit.js";

const shrinks = defineScenario({
  name: "shrinks",
  options: z.object({ most: z.number().optional() }),
  async run(run, { transcript, trials = 1, most = 1000 }) {
    const messages = await loadTranscript(run, transcript);
    const rows = await run.each([...Array(trials).keys()], (index) =>
      run.trial(`trial-${index}`, async (trial) => {
        const { fold, messages: context } = await foldContext(run, trial, messages);
        const { grade } = await askProbe(run, trial, context, { question: "Which file?", accept: ["retry.ts"] });
        return { size: fold.tokensAfter, summary: fold.summary, grade };
      }),
    );
    return { verdict: rows.every(({ size }) => size <= most) ? "pass" : "fail", reason: "Sized.", rows };
  },
  tables: ({ rows }) => [{ title: "Sizes", columns: ["Tokens"], rows: rows.map(({ size }) => [String(size)]) }],
  summaries: ({ rows }) => rows.map(({ summary }, index) => ({ label: `trial ${index}`, text: summary })),
});
const mine =
  (options) =>
  async ({ model }) => {
    const result = await shrinks({ model, transcript: "retry-bug", ...options });
    await expect(result).toMatchSummarySnapshot();
    expect(result).toPass();
  };

test("a user's scenario is recorded, resumed, replayed, snapshotted and priced", async () => {
  const { local, calls } = await provider();
  const user = project();
  const [live] = (await user.run({ ...local, RECORD: "1", TRIALS: "2" }, mine())).results;
  expect(live).toMatchObject({
    scenario: "shrinks",
    compactor: "sequential-rolling",
    verdict: "pass",
    rows: [{ grade: "wrong" }, {}],
    // Each trial folds, asks, and asks again after the reader answers in a sentence.
    spend: { calls: 6 },
  });
  expect(JSON.stringify(live.presentation)).toContain("Sizes");
  expect(user.read("__snapshots__/mine/local-oracle/it-works.md")).toContain("## trial 1");
  await user.run({ ...local, RESUME: "1", TRIALS: "2" }, mine());
  expect((await user.run({}, mine())).results).toMatchObject([{ evidence: "recorded", rows: live.rows }]);
  expect((await user.run({}, mine({ most: 1 }))).states).toEqual(["failed"]);
  const [dry] = (await user.run({ DRY_RUN: "1", MODELS: "anthropic/claude-sonnet-5-5" }, mine())).results;
  expect(dry).toMatchObject({ rows: [{ grade: "unanswered" }] });
  expect([dry.spend.costUsd > 0, calls.length]).toEqual([true, 6]);
});

test("an option wins over its variable, and the variable over the default", async () => {
  const trialsOf = async (variables, options) => (await project().run(variables, mine(options))).results[0].rows.length;
  expect(await trialsOf({})).toBe(1);
  expect(await trialsOf({ TRIALS: "2" }, { trials: undefined })).toBe(2);
  expect(await trialsOf({ TRIALS: "2" }, { trials: 3 })).toBe(3);
});

test("generator 1 reads no variable that the eval does not pass on, as its recordings were made", async () => {
  const { results } = await project().run({ TRIALS: "1", SCALE: "small" }, ({ model }) =>
    onGenerator(v1, probeSurvival)({ model, host: hosts.getStore(), arms: ["full"], compactor: "truncate" }),
  );
  expect(results[0].arms[0].trials).toHaveLength(3);
});

test.each([
  [{ reason: "No verdict." }, "must return { verdict, reason }"],
  [{ verdict: "pass", reason: "", evidence: "live" }, 'returns "evidence", which foldcheck fills in'],
  [{ verdict: "pass", reason: "", files: new Set() }, 'returns "files", which JSON cannot hold'],
  [{ verdict: "pass", reason: "", share: 0 / 0 }, 'returns "share", which JSON cannot hold'],
])("a run that returns %j is told what to mend", async (returned, message) => {
  const scenario = defineScenario({ name: "odd", run: async () => returned });
  await expect(scenario(simulated("sim/anthropic"))).rejects.toThrow(message);
});

test("a bad option and a missing log are named", async () => {
  await expect(shrinks({ ...simulated("sim/anthropic"), most: "few" })).rejects.toThrow("Bad option for shrinks: most");
  await expect(shrinks(simulated("sim/anthropic"))).rejects.toThrow("set TRANSCRIPT");
});

const costOf = (model, compactor) => foldCost({ model, compactor, scale: "small", arms: ["incremental"] });

test("a wrapper around the test's model is called, and a rebuilt model's result is reported and replays", async () => {
  const { local, calls } = await provider();
  const mine = project();
  const body = ({ model: { id, profile, evidence, complete } }) =>
    costOf({ id, profile, evidence, complete: (request) => complete({ ...request, maxOutputTokens: 321 }) });
  const reported = [{ scenario: "fold-cost", spend: { calls: 2 } }];
  expect((await mine.run({ ...local, RECORD: "1" }, body)).results).toMatchObject(reported);
  expect(calls.map(({ body }) => JSON.parse(body).max_tokens)).toEqual([321, 321]);
  expect(await mine.run({}, body)).toMatchObject({ states: ["passed"], results: reported });
});

test("a compactor that closes over the test's model is billed for its calls", async () => {
  const closing = ({ model }) =>
    costOf(model, async ({ messages, tools }) => [
      user((await model.complete({ messages: [...messages, user("Summarise.")], tools, maxOutputTokens: 99 })).text),
    ]);
  const { results } = await project().run({}, closing);
  expect(results).toHaveLength(1);
  expect(results[0].arms[0].folds.map(({ summariser }) => summariser.costUsd > 0)).toEqual([true, true]);
  expect((await project().run({ SUMMARY_MODEL: "sim/openai" }, closing)).errors).toContain("in the compactor's input");
});

test.each([
  [400, 200],
  [4000, 350],
  [50, 6],
])(
  "on the simulator, a compactor's call with a budget of %i is billed for %i tokens of reply",
  async (maxOutputTokens, tokens) => {
    const compactor = async ({ model }) => [
      user((await model.complete({ messages: [user("Summarise.")], maxOutputTokens })).text),
    ];
    const { results } = await project().run({}, ({ model }) =>
      foldCost({ model, compactor, scale: "medium", gens: 1, arms: ["incremental"] }),
    );
    const reasoning = 9;
    expect(results[0].arms[0].folds[0].summariser.usage.output).toBe(tokens + reasoning);
  },
);

import { expect, test } from "vitest";
import { user } from "../conversation/message.js";
import { defineScenario, probeSurvival } from "../index.js";
import { project } from "./project.testkit.js";
import { provider } from "./provider.testkit.js";

const FIXTURE = "fixtures/mine/local-oracle/it-works.json";
const ask = (model, text) => model.complete({ messages: [user(text)], maxOutputTokens: 20 });

/** Gives the run, with the number of calls that reached the server. */
async function recorder() {
  const { local, calls } = await provider();
  const mine = project();
  async function record(body, variables = {}) {
    const before = calls.length;
    const run = await mine.run({ ...local, RECORD: "1", TRIALS: "2", ...variables }, body);
    return { ...run, sent: calls.length - before };
  }
  return { ...mine, record };
}

const prompting =
  (prompt) =>
  ({ model }) =>
    probeSurvival({
      model,
      arms: ["incremental"],
      compactor: async function mine({ messages, model: summariser }) {
        const reply = await summariser.complete({ messages: [...messages, user(prompt)], maxOutputTokens: 200 });
        return [messages[0], user(reply.text)];
      },
    });

test("recording again pays only for the trials that no longer replay", async () => {
  const { record, run, read } = await recorder();
  const first = await record(prompting("Summarise briefly."));
  const controls = read(FIXTURE).match(/trial-\d\/controls.*?\n {3}}/gs);
  const second = await record(prompting("Summarise fully."));
  const [{ keptCalls, evidence }] = second.results;
  expect([controls.length, evidence, second.sent + keptCalls]).toEqual([2, "live", first.sent]);
  expect(keptCalls).toBe(controls.join().match(/"endpoint"/g).length);
  expect(second.spending.unpricedCalls).toBe(second.sent);
  expect(second.notes).toEqual([expect.stringContaining(`keeps ${keptCalls} of its ${first.sent} calls`)]);
  expect(await run({}, prompting("Summarise fully."))).toMatchObject({ errors: "", notes: [] });

  const stored = read(FIXTURE);
  expect(await record(prompting("Summarise fully."))).toMatchObject({ sent: 0, results: [{ evidence: "recorded" }] });
  expect(read(FIXTURE)).toBe(stored);
  for (const afresh of [{ FRESH: "1" }, { RECORD: "0" }])
    expect((await record(prompting("Summarise fully."), afresh)).sent).toBe(first.sent);
});

const inTrial = (body) => {
  const run = async (scenario) => ({ verdict: "pass", reason: "It ran.", got: await scenario.trial("one", body) });
  return ({ model }) => defineScenario({ name: "mine", run })({ model });
};

test("a trial is not kept if it remembered a value, now makes fewer calls, or came from another server", async () => {
  const { record, read, write } = await recorder();
  const remembering = (text) => inTrial((trial) => trial.remember("file", () => text));
  await record(remembering("old"));
  expect((await record(remembering("new"))).results).toMatchObject([{ got: "new" }]);

  const asking = (...texts) => inTrial(({ model }) => Promise.all(texts.map((text) => ask(model, text))).then(() => 1));
  await record(asking("One.", "Two."));
  expect([(await record(asking("Two."))).sent, (await record(asking("Two."))).sent]).toEqual([1, 0]);
  write(FIXTURE, read(FIXTURE).replace('"server": "', "$&older "));
  expect((await record(asking("Two."))).sent).toBe(1);
});

test("a test whose own call has changed runs once", async () => {
  const { record } = await recorder();
  const asked = [];
  for (const text of ["One.", "Two."]) await record(({ model }) => asked.push(text) && ask(model, text));
  expect(asked).toEqual(["One.", "Two."]);
});

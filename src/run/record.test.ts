import { renameSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished, test, vi } from "vitest";
import { user } from "../conversation/message.js";
import { foldCost, named, probeSurvival } from "../index.js";
import { expect } from "../vitest/matchers.js";
import { project } from "./project.testkit.js";
import { noncesOf, provider } from "./provider.testkit.js";

const FIXTURE = "fixtures/mine/local-oracle/it-works.json";
const SNAPSHOT = "__snapshots__/mine/local-oracle/it-works.md";
const survival =
  (compactor) =>
  async ({ model }) => {
    const result = await probeSurvival({ model, compactor, arms: ["incremental"] });
    await expect(result).toMatchSummarySnapshot();
    expect(result).toRetain(0.9);
  };
const swallowing = (prompt) =>
  survival(async function mine({ messages, model }) {
    const reply = await model
      .complete({ messages: [...messages, user(prompt)], maxOutputTokens: 200 })
      .catch(() => ({ text: "nothing" }));
    return [messages[0], user(reply.text)];
  });
const cost = async ({ model }) => expect(await foldCost({ model, arms: ["incremental"] })).toPass();
const figures = ({ evidence, recording, previous, presentation, ...result }) => result;

test("a recording replays with the same figures, and a changed prompt shows the difference", async () => {
  const { local, calls } = await provider();
  const mine = project();
  const recording = { ...local, RECORD: "1", TRIALS: "2" };
  const [live] = (await mine.run(recording, swallowing("Summarise briefly."))).results;
  const [stored, sent] = [mine.texts("fixtures", "__snapshots__"), calls.length];
  expect(live).toMatchObject({ verdict: "pass", generator: 3, arms: [{ trials: [{ trial: 1 }, { trial: 2 }] }] });
  expect(Object.keys(stored).sort()).toEqual([SNAPSHOT, FIXTURE]);
  expect(stored[FIXTURE]).not.toMatch(/127\.0\.0\.1|MARKER|foldcheck test-/);

  const replay = await mine.run({ TRIALS: "9" }, swallowing("Summarise briefly."));
  expect(replay).toMatchObject({
    states: ["passed"],
    results: [{ evidence: "recorded" }],
    notes: [expect.stringContaining("TRIALS=9 does not apply")],
  });
  expect(figures(replay.results[0])).toEqual(figures(live));

  mine.write(SNAPSHOT, stored[SNAPSHOT].replace("Values", "Valves"));
  expect((await mine.run({}, swallowing("Summarise briefly."))).errors).toMatch(/-Valves.*\n\+Values/);

  expect(await mine.run({}, swallowing("Summarise fully."))).toMatchObject({
    results: [{ verdict: "error" }],
    errors: expect.stringMatching(/recorded: .*Summarise briefly.*\n.*now: .*Summarise fully/),
  });
  expect([calls.length, mine.read(FIXTURE)]).toEqual([sent, stored[FIXTURE]]);

  const again = await mine.run(recording, swallowing("Summarise fully."));
  expect(again.results).toMatchObject([{ evidence: "live", previous: { conversation: live.conversation } }]);
  // Each arm has a fresh nonce, and the controls of a conversation keep theirs.
  expect(noncesOf(calls).size).toBe(6);
  expect((await mine.run({}, swallowing("Summarise fully."))).states).toEqual(["passed"]);
});

test("a failing verdict is recorded whole, and replays as the same failure", async () => {
  const { local } = await provider();
  const mine = project();
  expect((await mine.run({ ...local, RECORD: "1", TRIALS: "1" }, survival("truncate"))).states).toEqual(["failed"]);
  expect(await mine.run({}, survival("truncate"))).toMatchObject({
    errors: expect.stringContaining("never-shown at compaction"),
    results: [{ verdict: "fail", evidence: "recorded", expected: false }],
  });
});

test("with asRecorded, a replay that gives another figure than its fixture stored fails", async () => {
  const { local } = await provider();
  const mine = project();
  await mine.run({ ...local, RECORD: "1" }, cost);
  expect((await mine.run({}, cost, { asRecorded: true })).states).toEqual(["passed"]);
  mine.write(FIXTURE, mine.read(FIXTURE).replace(/"tokensAfter": ?/, "$&9"));
  expect((await mine.run({}, cost)).states).toEqual(["passed"]);
  expect((await mine.run({}, cost, { asRecorded: true })).errors).toMatch(/folds\.0\.tokensAfter was 9\d+ and is now/);

  // A fixture that names no measurement is older than the correction of that figure.
  mine.write(FIXTURE, mine.read(FIXTURE).replace(/"measurement": ?\d+,/, ""));
  expect((await mine.run({}, cost, { asRecorded: true })).states).toEqual(["passed"]);
  mine.write(FIXTURE, mine.read(FIXTURE).replace(/"tokensBefore": ?/, "$&9"));
  expect((await mine.run({}, cost, { asRecorded: true })).errors).toContain("tokensBefore was 9");
});

test("a damaged fixture fails its own case and no other", async () => {
  const { local } = await provider();
  const mine = project();
  await mine.run({ ...local, RECORD: "1", MODELS: "local/oracle,local/other" }, cost);
  mine.write(FIXTURE, mine.read(FIXTURE).slice(0, 300));
  expect(await mine.run({}, cost)).toMatchObject({
    states: ["failed", "passed"],
    errors: expect.stringContaining("it-works.json cannot be read"),
  });
  expect((await mine.run({ MODELS: "local/oracle" }, cost)).states).toEqual(["failed"]);
  expect((await mine.run({ MODELS: "local/other" }, cost)).states).toEqual(["passed"]);
  expect((await mine.run({ MODELS: "local/other" }, cost, { file: "evals/next.eval.ts" })).states).toEqual([]);
});

const LONG = "a name that goes on ".repeat(6);

test("tests and compactors whose long names start alike have their own fixtures and checkpoints", async () => {
  const { local, calls } = await provider();
  const mine = project();
  const compactor = named(LONG, async ({ messages, model }) => [
    user((await model.complete({ messages, maxOutputTokens: 200 })).text),
  ]);
  const body = ({ model }) => foldCost({ model, compactor });
  const recording = { ...local, RECORD: "1", RESUME: "1" };
  for (const end of ["one", "two"]) await mine.run(recording, body, { name: LONG + end });
  expect([Object.keys(mine.texts("fixtures")).length, noncesOf(calls.splice(0)).size]).toEqual([2, 4]);
  for (const end of ["one", "two"]) await mine.run(recording, body, { name: LONG + end });
  expect(calls).toEqual([]);
});

test("a long name still finds the fixture that stands under its first 100 characters", async () => {
  const { local } = await provider();
  const mine = project();
  await mine.run({ ...local, RECORD: "1" }, cost, { name: LONG });
  const [path] = Object.keys(mine.texts("fixtures"));
  const short = `fixtures/mine/local-oracle/${LONG.replaceAll(" ", "-").slice(0, 100)}.json`;
  renameSync(join(mine.root, path), join(mine.root, short));
  expect((await mine.run({}, cost, { name: LONG })).results).toMatchObject([{ evidence: "recorded" }]);
});

test("today's date in a summary matches its snapshot and its stored result on a later day, and another date does not", async () => {
  const dated =
    (deadline) =>
    async ({ model }) => {
      const compactor = named("dated", async ({ messages, model }) => {
        await model.complete({ messages: [user("Summarise.")], maxOutputTokens: 200 });
        return [messages[0], user(`Written ${new Date().toISOString().slice(0, 10)}. Due ${deadline}.`)];
      });
      await expect(await foldCost({ model, compactor, gens: 1, arms: ["incremental"] })).toMatchSummarySnapshot();
    };
  const mine = project();
  await mine.run({ ...(await provider()).local, RECORD: "1" }, dated("2020-05-01"));
  // As a release wrote it, with the date in it.
  const unmasked = mine.read(SNAPSHOT).replace("[masked]", new Date().toISOString().slice(0, 10));
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 40 * 86_400_000 });
  onTestFinished(() => void vi.useRealTimers());
  for (const snapshot of [mine.read(SNAPSHOT), unmasked]) {
    mine.write(SNAPSHOT, snapshot);
    expect(await mine.run({}, dated("2020-05-01"), { asRecorded: true })).toMatchObject({
      errors: "",
      states: ["passed"],
    });
  }
  expect((await mine.run({}, dated("2020-06-01"))).errors).toContain("+Written [masked]. Due 2020-06-01.");
});

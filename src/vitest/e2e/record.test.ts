import { execa } from "execa";
import { expect, test, vi } from "vitest";
import { evalFile, project } from "./project.testkit.js";
import { noncesOf, provider } from "./provider.testkit.js";

const FIXTURE = "fixtures/mine/local-oracle/it-works.json";
const SNAPSHOT = "__snapshots__/mine/local-oracle/it-works.md";
const survival = (compactor = '"sequential-rolling"') =>
  evalFile(`const result = await foldcheck.probeSurvival({ ...settings, model, compactor: ${compactor}, arms: ["incremental"], reportAt: [4] });
    await expect(result).toMatchSummarySnapshot();
    expect(result).toRetain(0.9);`);
const swallowing = (prompt) =>
  survival(`async function mine({ messages, model }) {
    const asked = [...messages, { role: "user", content: "${prompt}" }];
    const reply = await model.complete({ messages: asked, maxOutputTokens: 200 }).catch(() => ({ text: "nothing" }));
    return [messages[0], { role: "user", content: reply.text }];
  }`);
const figures = ({ evidence, recording, previous, ...result }) => result;

test("a recording replays with the same figures, and a changed prompt shows the difference and a command that works", async () => {
  const { local, calls, url } = await provider();
  const user = project({ "evals/mine.eval.ts": swallowing("Summarise briefly.") });
  expect((await user.start({ ...local, RECORD: "1", TRIALS: "2" })).exitCode).toBe(0);
  const [live] = user.report().results;
  const [stored, sent] = [user.texts("fixtures", "__snapshots__"), calls.length];
  expect(Object.keys(stored).sort()).toEqual([SNAPSHOT, FIXTURE]);
  expect(stored[FIXTURE]).not.toMatch(/127\.0\.0\.1|MARKER|foldcheck test-/);

  user.write("fixtures/gone/local-oracle/old.json", stored[FIXTURE]);
  expect((await user.start({ TRIALS: "9" })).exitCode).toBe(0);
  expect(user.report()).toMatchObject({
    results: [{ evidence: "recorded", verdict: "pass" }],
    notes: [
      expect.stringContaining("TRIALS=9 does not apply"),
      expect.stringContaining("Unused fixture: fixtures/gone"),
    ],
  });
  expect(figures(user.report().results[0])).toEqual(figures(live));

  user.write(SNAPSHOT, stored[SNAPSHOT].replace("Values", "Valves"));
  expect(await user.start()).toMatchObject({ exitCode: 1, all: expect.stringMatching(/-Valves.*\n\+Values/) });

  user.write("evals/mine.eval.ts", swallowing("Summarise fully."));
  const missed = await user.start();
  expect(missed).toMatchObject({
    exitCode: 1,
    all: expect.stringMatching(/recorded: .*Summarise briefly.*\n.*now: .*Summarise fully/),
  });
  expect([calls.length, user.read(FIXTURE), user.report().results[0].verdict]).toEqual([
    sent,
    stored[FIXTURE],
    "error",
  ]);

  const [command] = /LIVE=1 RECORD=1 .*/.exec(user.report().results[0].reason);
  await execa(command, {
    shell: true,
    cwd: user.root,
    extendEnv: false,
    env: { PATH: process.env.PATH, LOCAL_BASE_URL: url },
  });
  expect(user.report().results[0]).toMatchObject({ evidence: "live", previous: { conversation: live.conversation } });
  expect(noncesOf(calls).size).toBe(8);
  expect((await user.start()).exitCode).toBe(0);
});

test("a failing verdict is recorded whole, and replays as the same failure", async () => {
  const { local } = await provider();
  const user = project({ "evals/mine.eval.ts": survival('"truncate"') });
  expect((await user.start({ ...local, RECORD: "1", TRIALS: "1" })).exitCode).toBe(1);
  expect(await user.start()).toMatchObject({ exitCode: 1, all: expect.stringContaining("never-shown at fold") });
  expect(user.report().results).toMatchObject([{ verdict: "fail", evidence: "recorded", expected: false }]);
});

test("kill -9 during a recording loses no fixture, and the resumed run repeats no finished trial", async () => {
  let onCall = () => false;
  const { local, calls } = await provider((call) => onCall(call));
  const user = project({ "evals/mine.eval.ts": survival() });
  const recording = { ...local, RECORD: "1", TRIALS: "3" };
  await user.start(recording);
  const [stored, whole] = [user.texts("fixtures", "__snapshots__"), calls.splice(0)];

  const run = user.start(recording);
  onCall = () => noncesOf(calls).size === 4 && process.kill(-run.pid, "SIGKILL");
  expect((await run).signal).toBe("SIGKILL");
  expect(user.texts("fixtures", "__snapshots__")).toEqual(stored);
  const finished = calls.splice(0).length - 1;

  onCall = () => false;
  expect((await user.start({ ...recording, RESUME: "1" })).exitCode).toBe(0);
  expect([noncesOf(calls).size, calls.length]).toEqual([3, whole.length - finished]);
  expect((await user.start()).exitCode).toBe(0);
  expect(user.report().results[0].spend.calls).toBe(whole.length);
});

test("in watch mode a live run happens once and exits, where an offline one keeps watching", async () => {
  const { local, calls } = await provider();
  const user = project({
    "evals/mine.eval.ts": evalFile(
      'await model.complete({ messages: [{ role: "user", content: "hi" }], maxOutputTokens: 99 });',
    ),
  });
  expect((await user.start(local, ["--watch"])).exitCode).toBe(0);
  expect([calls.length, user.texts("fixtures")]).toEqual([1, {}]);

  const watching = user.start({}, ["--watch"]);
  let output = "";
  watching.stdout.on("data", (chunk) => {
    output += chunk;
  });
  await vi.waitUntil(() => output.includes("Waiting for file changes"), { timeout: 60_000 });
  process.kill(-watching.pid, "SIGKILL");
});

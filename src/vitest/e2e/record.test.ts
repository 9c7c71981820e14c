import { execa } from "execa";
import { expect, test, vi } from "vitest";
import { noncesOf, provider } from "../../run/provider.testkit.js";
import { evalFile, installed } from "./project.testkit.js";

const survival = (compactor = '"sequential-rolling"') =>
  evalFile(`const result = await foldcheck.probeSurvival({ model, compactor: ${compactor}, arms: ["incremental"] });
    await expect(result).toMatchSummarySnapshot();
    expect(result).toRetain(0.9);`);
const prompting = (instructions) =>
  survival(`foldcheck.builtInCompactor("single-shot", { instructions: "${instructions}" })`);

test("a fixture miss gives a command that records the test again, and an unused fixture is named", async () => {
  const { local, url } = await provider();
  const user = installed({ "evals/mine.eval.ts": prompting("Be brief.") });
  expect((await user.start({ ...local, RECORD: "1", TRIALS: "1" })).exitCode).toBe(0);
  user.write("evals/mine.eval.ts", prompting("Be full."));
  expect((await user.start()).exitCode).toBe(1);

  const [command] = /LIVE=1 RECORD=1 .*/.exec(user.report().results[0].reason);
  const env = { PATH: process.env.PATH, LOCAL_BASE_URL: url };
  await execa(command, { shell: true, cwd: user.root, extendEnv: false, env });
  user.write("fixtures/gone/local-oracle/old.json", user.read("fixtures/mine/local-oracle/it-works.json"));
  expect((await user.start()).exitCode).toBe(0);
  expect(user.report()).toMatchObject({
    results: [{ evidence: "recorded", verdict: "pass" }],
    notes: [expect.stringContaining("Unused fixture: fixtures/gone")],
  });
});

test("a retired model's fixture replays only by name, and is not called unused", async () => {
  const { local } = await provider();
  const cache = evalFile("await foldcheck.inContextCache({ model, scale: 'small' });");
  const user = installed({ "evals/mine.eval.ts": cache }, { retired: [local.MODELS] });
  await user.start({ ...local, RECORD: "1" });

  await user.start();
  expect(user.report()).toMatchObject({ results: [{ evidence: "simulated" }], notes: [] });
  await user.start({ MODELS: local.MODELS });
  expect(user.report()).toMatchObject({ results: [{ evidence: "recorded", model: local.MODELS }] });
});

test("kill -9 during a recording loses no fixture, and the resumed run repeats no finished trial", async () => {
  let onCall = () => false;
  const { local, calls } = await provider((call) => onCall(call));
  const user = installed({ "evals/mine.eval.ts": survival() });
  const recording = { ...local, RECORD: "1", FRESH: "1", TRIALS: "3" };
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
  expect(user.report().results[0].spend.calls).toBe(whole.length);
});

test("in watch mode a live run happens once and exits, where an offline one keeps watching", async () => {
  const { local, calls } = await provider();
  const user = installed({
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

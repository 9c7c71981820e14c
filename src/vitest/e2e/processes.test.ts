import { existsSync, mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test, vi } from "vitest";
import { provider } from "../../run/provider.testkit.js";
import { PACKAGE } from "./build.testkit.js";
import { evalFile, installed } from "./project.testkit.js";

const eventually = (condition) => vi.waitUntil(condition, { timeout: 120_000 });
const CALL = 'await model.complete({ messages: [{ role: "user", content: "hi" }], maxOutputTokens: 99 });';
/** Writes its process id to a file in the project, and hangs. */
const hanging = (user) => `echo $$ > "${user.root}/pid"; exec sleep 600`;
const folding = (compactor) =>
  evalFile(`await foldcheck.foldCost({ model, compactor: ${compactor}, scale: "small" });`);

/** An orphan that has ended stays listed as a zombie where nothing reaps it. */
async function isGone(pid) {
  if (existsSync("/proc/self"))
    return !/State:\s+[^Z\s]/.test((await execa("cat", [`/proc/${pid}/status`], { reject: false })).stdout);
  return /^Z|^$/.test((await execa("ps", ["-o", "stat=", "-p", String(pid)], { reject: false })).stdout);
}

/** A project with a temporary folder of its own. */
function watchedProject() {
  const user = installed({});
  const TMPDIR = join(user.root, "tmp");
  mkdirSync(TMPDIR);
  const scratchFolders = () => readdirSync(TMPDIR).filter((name) => name.startsWith("foldcheck-agent-"));
  const pidIn = (file) => eventually(() => existsSync(join(user.root, file)) && Number(user.read(file)));
  const check = (...args) =>
    execa(process.execPath, [join(PACKAGE, "dist/cli/main.js"), "check", ...args], { env: { TMPDIR }, reject: false });
  return { ...user, TMPDIR, scratchFolders, pidIn, check };
}

function errorOutput(run) {
  const chunks = [];
  run.stderr.on("data", (chunk) => chunks.push(chunk));
  return () => chunks.join("");
}

test("the exit of an agent is noticed although a child in another session holds its output", async () => {
  const user = watchedProject();
  // As `setsid` does, which macOS lacks.
  const escaping = `const child = require("child_process").spawn("sleep", ["600"], { detached: true, stdio: "inherit" });
    require("fs").writeFileSync("${user.root}/pid", String(child.pid)); child.unref();`;
  const run = user.check("--agent", `node -e '${escaping}'`, "--timeout", "100");
  const pid = await user.pidIn("pid");
  onTestFinished(() => void process.kill(pid, "SIGKILL"));
  expect((await run).stdout).toContain("The agent exited without calling the model");
});

test.each([
  ["SIGTERM", 143],
  ["SIGHUP", 129],
])("check --agent shows progress, and %s leaves no scratch folder or agent", async (signal, exitCode) => {
  const user = watchedProject();
  const run = user.check("--agent", hanging(user), "--json");
  const said = errorOutput(run);
  const agent = await user.pidIn("pid");
  await eventually(() => said().includes("Checking the agent: conversation 1, turn 1"));
  expect(user.scratchFolders()).toHaveLength(1);
  run.kill(signal);
  expect(await run).toMatchObject({ exitCode, stdout: "" });
  expect(user.scratchFolders()).toEqual([]);
  await eventually(() => isGone(agent));
});

test.each([
  ["Ctrl-C", (run) => process.kill(-run.pid, "SIGINT")],
  ["kill -9", (run) => run.kill("SIGKILL")],
])("%s of Vitest ends a hung agent and its worker, and leaves no scratch folder", async (_, end) => {
  const user = watchedProject();
  const noteWorker = `(await import("node:fs")).writeFileSync("worker", String(process.pid))`;
  user.write(
    "evals/mine.eval.ts",
    folding(`(${noteWorker}, foldcheck.agentCompactor(${JSON.stringify(hanging(user))}))`),
  );
  const run = user.start({ TMPDIR: user.TMPDIR });
  const pids = [await user.pidIn("pid"), await user.pidIn("worker")];
  expect(user.scratchFolders()).toHaveLength(1);
  end(run);
  for (const pid of pids) await eventually(() => isGone(pid));
  await eventually(() => user.scratchFolders().length === 0);
});

test("a live run's estimate shows progress, and kill -9 ends its command and a worker that spins", async () => {
  const user = watchedProject();
  const spinning = `(input) => {
    foldcheck.commandCompactor(${JSON.stringify(hanging(user))})(input);
    return new Promise(() => setInterval(() => {
      if (!fs.existsSync("pid")) return;
      fs.writeFileSync("worker", String(process.pid));
      while (true);
    }, 20));
  }`;
  user.write("evals/mine.eval.ts", `import fs from "node:fs";\n${folding(spinning)}`);
  const hosted = { MODELS: "anthropic/claude-haiku-5-5", ANTHROPIC_BASE_URL: (await provider()).url };
  const run = user.start({ LIVE: "1", ...hosted, TMPDIR: user.TMPDIR });
  const said = errorOutput(run);
  const pids = [await user.pidIn("pid"), await user.pidIn("worker")];
  await eventually(() => said().includes("Estimating: evals/mine.eval.ts · anthropic/claude-haiku-5-5"));
  run.kill("SIGKILL");
  for (const pid of pids) await eventually(() => isGone(pid));
});

test("a second live run in one folder is refused by name, and the first reports its own calls", async () => {
  const held = [];
  const { local, calls } = await provider((call) => call.index === 0 && held.push(call));
  const user = installed({ "evals/mine.eval.ts": evalFile(CALL) });
  const first = user.start(local);
  await eventually(() => held.length > 0);
  expect(await user.start(local)).toMatchObject({
    exitCode: 1,
    all: expect.stringContaining(`Another live run (process ${first.pid})`),
  });
  held[0].response.end(held[0].reply);
  expect([(await first).exitCode, calls.length, user.report().spending.unpricedCalls]).toEqual([0, 1, 1]);
  expect(readdirSync(join(user.root, ".foldcheck/run"))).not.toContain("lock");
});

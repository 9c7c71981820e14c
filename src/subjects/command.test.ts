import { execFileSync, spawn } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, afterEach, expect, test, vi } from "vitest";
import { user } from "../conversation/message.js";
import { scriptedModel } from "../models/scripted.testkit.js";
import { commandCompactor } from "./command.js";
import { formatInput, parseOutput } from "./command-format.js";
import { CONTEXT, foldOnce } from "./fold.testkit.js";
import { SUPERVISOR } from "./shell.js";

const cwd = mkdtempSync(join(tmpdir(), "foldcheck "));
afterAll(() => rmSync(cwd, { recursive: true }));
afterEach(() => vi.unstubAllEnvs());

const run = (command, changes?) => foldOnce(commandCompactor(command, { cwd }), changes);
/** A command that prints `expression` of its `input`. */
const node = (expression) =>
  `node -e 'const input = JSON.parse(fs.readFileSync(0)); console.log(JSON.stringify(${expression}))'`;

function isRunning(pidFile) {
  const pid = readFileSync(join(cwd, pidFile), "utf8").trim();
  const state = execFileSync("sh", ["-c", `ps -o stat= -p ${pid} || true`], { encoding: "utf8" });
  return /^\s*[^Z\s]/.test(state);
}

test("the command reads the contract's input, and unchanged messages decline while state is kept", async () => {
  const { outcome, state } = await run(node("{ messages: input.messages, state: input }"));
  expect(outcome).toBe("declined");
  expect(state).toMatchObject({ window: 8000, target: 4000, state: null, tools: [{ function: { name: "read" } }] });
  expect(state.messages[3]).toEqual({ role: "tool", tool_call_id: "c1", content: "denied", is_error: true });
  expect(state.messages[6].reasoning_content).toBe("Hm.");
});

test("signed and opaque blocks of kept messages come back", async () => {
  const { messages, warnings } = await run(node("{ messages: input.messages.toSpliced(1, 1) }"));
  expect(messages).toEqual(CONTEXT.toSpliced(1, 1));
  expect(warnings).toEqual([]);
});

test("a summary written without the gateway is warned of", async () => {
  const { outcome, warnings } = await run(node('{ messages: [{ role: "user", content: "All done." }] }'));
  expect([outcome, warnings]).toEqual(["folded", [expect.stringContaining("neither metered nor replayed")]]);
});

test.for([
  ["as it is", (model) => model, 1],
  ["in a copy", (model) => ({ ...model, complete: (request) => model.complete(request) }), 1],
  ["without its channel for warnings", ({ warn: _, ...model }) => model, 0],
])("a wrapper may rebuild the input and the output, and hand on the model %s", async ([, handOn, count]) => {
  const inner = commandCompactor(node('{ messages: [{ role: "user", content: "All done." }] }'));
  const { outcome, warnings } = await foldOnce(async ({ messages, tools, options, model, window, target, state }) => {
    const signal = new AbortController().signal;
    const output = await inner({ messages, tools, options, model: handOn(model), window, target, state, signal });
    return [...output.messages];
  });
  expect([outcome, warnings.length]).toEqual(["folded", count]);
});

test("real keys and SDK settings are not passed on", async () => {
  const real = ["OPENAI_API_KEY", "OPENAI_ORG_ID", "ANTHROPIC_AUTH_TOKEN", "DEEPSEEK_BASE_URL", "GEMINI_API_KEY"];
  for (const name of real) vi.stubEnv(name, "made-up-secret");
  vi.stubEnv("OWN_SETTING", "kept");
  const names = JSON.stringify([...real, "OWN_SETTING", "FOLDCHECK_MODEL", "OPENAI_BASE_URL"]);
  const { state } = await run(node(`{ ...input, state: ${names}.map((name) => process.env[name] ?? "") }`));
  expect(state.join()).toMatch(/^foldcheck-[\w-]+,,,,,kept,scripted,http:\/\/127\.0\.0\.1:\d+\/v1$/);
});

test("output with a byte order mark and CRLF is read", async () => {
  expect((await run(String.raw`printf '\357\273\277'; cat; printf '\r\n'`)).outcome).toBe("declined");
});

test.for([
  ["echo no disk >&2; exit 3", /status 3\.\nIts error output:\nno disk$/],
  ["no-such-program", /status 127.*not found/s],
  ["true", /wrote nothing/],
  ["echo starting; cat", /output is not valid JSON.*"starting/],
  ["echo []", /is not \{ "messages"/],
  [`echo '{"messages":[{"role":"robot"}]}'`, /Not a list of OpenAI Chat messages: 0\.role/],
  [`node -p '"[".repeat(1e5) + "]".repeat(1e5)'`, /nests deeper/],
  ["echo flooding >&2; yes", /64 MiB.*flooding/s],
  ["yes >&2", /64 MiB/],
])("%s fails and leaves the context as it was", async ([command, error]) => {
  expect(await run(command)).toMatchObject({
    outcome: "failed",
    messages: CONTEXT,
    error: expect.stringMatching(error),
  });
});

test("a missing folder is named", async () => {
  expect((await foldOnce(commandCompactor("cat", { cwd: join(cwd, "gone") }))).error).toMatch(/started in .*gone/);
});

test("a hang shows the error output and ends the whole group", async () => {
  const { error } = await run("trap '' TERM; sleep 60 & echo $! > hung; echo waiting >&2; wait", { timeoutMs: 500 });
  expect(error).toMatch(/hung.*compactorTimeoutMs.*waiting/s);
  await expect.poll(() => isRunning("hung")).toBe(false);
});

test("a child that outlives the command is ended", async () => {
  expect((await run("sleep 60 & echo $! > left; cat")).outcome).toBe("declined");
  await expect.poll(() => isRunning("left")).toBe(false);
});

test("the group ends when its pipe closes, as it does if this process is killed", async () => {
  const stdio = ["ignore", "ignore", "ignore", "pipe"];
  const child = spawn("sh", ["-c", SUPERVISOR, "sh", "sleep 60 & echo $! > orphan; wait"], {
    cwd,
    detached: true,
    stdio,
  });
  await expect.poll(() => isRunning("orphan")).toBe(true);
  child.stdio[3].destroy();
  await expect.poll(() => isRunning("orphan")).toBe(false);
});

test("the default name holds no folder", () => {
  expect(commandCompactor("/usr/bin/python3 /tmp/x1/compact.py --fast").name).toBe("python3 compact.py --fast");
});

test("any output is read or refused in our own words", () => {
  const message = fc.record({ role: fc.constantFrom("user", "assistant", "tool"), content: fc.jsonValue() });
  const shaped = fc
    .record({ messages: fc.array(message), state: fc.jsonValue() })
    .map((value) => JSON.stringify(value));
  const property = fc.property(fc.oneof(fc.string(), fc.json(), shaped), (stdout) => {
    try {
      expect(parseOutput(stdout, []).messages).toBeInstanceOf(Array);
    } catch (error) {
      expect(error.message).toMatch(/^(The command|Not a list)/);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test.for([
  ["a notice", `sed 's/.*/{"messages":[{"role":"user","content":"[Earlier turns were dropped.]"}]}/'`],
  ["an edit in place", "sed 's/Try again/Once more/'"],
])("%s is pruning, and gets no warning", async ([, command]) => {
  const { messages, warnings } = await run(command);
  expect([messages === CONTEXT, warnings]).toEqual([false, []]);
});

test("usage and a provider's own summary travel both ways", () => {
  const usage = { uncachedInput: 1, cacheRead: 2, cacheWrite: 0, output: 3 };
  const messages = CONTEXT.with(6, { ...CONTEXT[6], usage });
  const sent = JSON.parse(formatInput({ messages, tools: [] })).messages;
  expect([sent[4].compaction, sent[6].usage]).toEqual([{ type: "compaction" }, usage]);
  const compaction = { type: "compaction", encrypted_content: "sealed" };
  const returned = [{ role: "assistant", compaction }, sent[5], { ...sent[6], usage: undefined }];
  expect(parseOutput(JSON.stringify({ messages: returned }), messages).messages).toEqual([
    { role: "assistant", content: [{ type: "opaque", provider: { api: "responses", block: compaction } }] },
    ...CONTEXT.slice(5),
  ]);
  expect(formatInput({ messages, tools: [], firstGateway: true })).not.toMatch(/usage|compaction/);
});

writeFileSync(
  join(cwd, "stays.mjs"),
  `import { createInterface } from "node:readline";
  const { OPENAI_BASE_URL, OPENAI_API_KEY } = process.env;
  for await (const line of createInterface({ input: process.stdin })) {
    const { state } = JSON.parse(line);
    if (state === "exit") process.exit(3);
    if (state === "hang") continue;
    if (state === "log") console.log("working");
    const body = JSON.stringify({ model: "m", messages: [{ role: "user", content: "Sum up." }] });
    const response = await fetch(OPENAI_BASE_URL + "/chat/completions", { method: "POST", headers: { "x-api-key": OPENAI_API_KEY }, body });
    const { content } = (await response.json()).choices[0].message;
    console.log(JSON.stringify(state === "fail" ? { error: "No summary." } : { messages: [{ role: "user", content }], state: process.pid }));
  }`,
);

test("a persistent command serves fold after fold, each with its own model, and starts again only if it must", async () => {
  const compactor = commandCompactor("node stays.mjs", { cwd, persistent: true });
  const ask = (state, text = "One.", more = {}) =>
    foldOnce(compactor, { state, model: scriptedModel(() => text), ...more });
  const first = await ask(null);
  expect(await ask("fail")).toMatchObject({ outcome: "failed", error: "No summary." });
  expect(await ask(null, "Two.")).toMatchObject({ messages: [user("Two.")], state: first.state, calls: [{}] });

  const both = await Promise.all([ask(null, "Left."), ask(null, "Right.")]);
  expect(both.map(({ messages }) => messages)).toEqual([[user("Left.")], [user("Right.")]]);
  expect((await ask("hang", "", { timeoutMs: 100 })).limit).toBe("hang");
  expect((await ask("log")).error).toContain("Logs belong on standard error");
  expect((await ask("exit")).error).toContain("status 3");
});

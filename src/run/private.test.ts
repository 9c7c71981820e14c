import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { Command } from "commander";
import { test, vi } from "vitest";
import { register } from "../cli/audit.js";
import { user } from "../conversation/message.js";
import { hindsight, readTranscripts } from "../index.js";
import { reportOf } from "../report/results.testkit.js";
import { writeReport } from "../report/write.js";
import { leaksIn, logWithSecrets, SECRETS } from "../secrets/secrets.testkit.js";
import { expect } from "../vitest/matchers.js";
import { estimateOf } from "./estimate.js";
import { project } from "./project.testkit.js";
import { provider } from "./provider.testkit.js";

function projectWithLog(options = {}) {
  const mine = project();
  mine.write("session.jsonl", logWithSecrets(options));
  return { ...mine, transcript: join(mine.root, "session.jsonl") };
}

test("the audit shows no secret in the terminal, the page or the JSON", async () => {
  const { root, read, transcript } = projectWithLog({ compacted: true });
  const printed = vi.spyOn(console, "log").mockReturnValue();
  const warned = vi.spyOn(console, "error").mockReturnValue();
  for (const flags of [["--details", "--html", join(root, "page.html")], ["--json"]]) {
    const program = new Command();
    register(program);
    await program.parseAsync(["audit", transcript, "--losses", ...flags], { from: "user" });
  }
  const outputs = [...printed.mock.calls.flat(), read("page.html")];
  for (const spy of [printed, warned]) spy.mockRestore();
  expect(outputs).toHaveLength(3);
  expect(leaksIn(outputs.join())).toEqual([]);
  expect(outputs[1]).toMatch(/"value": "release_train_41".*"value": "\[secret]"/s);
});

test("a run's reports show no secret, and its step summary no text from the log unless asked", async () => {
  const { root, run, read, texts, transcript } = projectWithLog();
  const { results, errors } = await run({}, async ({ model }) =>
    expect(await hindsight({ model, transcript, scale: "small", compactor: "truncate" })).toPass(),
  );
  expect(errors).toContain("No model could reach");
  for (const quoteLogs of [false, true]) {
    const stepSummaryPath = join(root, `${quoteLogs}.md`);
    await writeReport(reportOf(...results), { dir: join(root, "reports"), stepSummaryPath, quoteLogs });
    expect(read(`${quoteLogs}.md`).replaceAll("\\", "").includes("release_train_41")).toBe(quoteLogs);
  }
  expect(read("false.md")).toContain("shown to the summariser");
  expect(read("reports/report.md")).toContain("secret");
  expect(leaksIn([...Object.values(texts("reports")), read("true.md")].join().replaceAll("\\", ""))).toEqual([]);
});

test("a test's own failure shows no secret of a log that it read", async () => {
  const { run, transcript } = projectWithLog();
  const { errors, results } = await run({}, async () => {
    for await (const _ of readTranscripts([transcript]));
    expect(SECRETS.password).toBe("another");
  });
  expect(errors).toContain("expected '[secret]'");
  expect(results).toMatchObject([{ fromLogs: true, reason: errors }]);
});

test("a live run warns and sends the log as it is, git ignores its state, and an unmasked snapshot still matches", async () => {
  const { local, calls } = await provider();
  const { root, run, read, write, transcript } = projectWithLog();
  const compactor = async ({ messages, model }) => {
    await model.complete({ messages, maxOutputTokens: 200 });
    return [messages[0], user(`Log in with ${SECRETS.password}.`)];
  };
  const body = async ({ model }) =>
    expect(await hindsight({ model, transcript, compactor, cuts: 1 })).toMatchSummarySnapshot();
  const dry = await run({ ...local, DRY_RUN: "1" }, body);
  expect(estimateOf(dry.results).warnings).toEqual([
    expect.stringContaining("sends the text of your logs to local/oracle"),
  ]);
  expect((await run(local, body)).notes).toEqual([
    expect.stringMatching(/session\.jsonl, to local\/oracle.*kept in \.foldcheck/),
  ]);
  expect(calls[0].body).toContain(SECRETS.password);
  execFileSync("git", ["init", "-q"], { cwd: root });
  expect(String(execFileSync("git", ["status", "--short"], { cwd: root }))).toBe("?? session.jsonl\n");

  await run({ ...local, RECORD: "1" }, body);
  const snapshot = "__snapshots__/mine/local-oracle/it-works.md";
  expect(read(snapshot)).toContain("Log in with [secret].");
  write(snapshot, read(snapshot).replace("[secret]", SECRETS.password));
  expect((await run({}, body)).errors).not.toMatch(/snapshot|no recording/);
  write(snapshot, read(snapshot).replace("Log in", "Sign in"));
  expect((await run({}, body)).errors).toContain("-Sign in with [secret].");
});

test("a state folder that holds other files hides only the run from git", async () => {
  const { local } = await provider();
  const { root, run } = projectWithLog();
  await run({ ...local, STATE_DIR: "." }, ({ model }) =>
    model.complete({ messages: [user("Hello.")], maxOutputTokens: 9 }),
  );
  execFileSync("git", ["init", "-q"], { cwd: root });
  expect(String(execFileSync("git", ["status", "--short"], { cwd: root }))).toBe("?? session.jsonl\n");
});

import { fileURLToPath } from "node:url";
import { Command } from "commander";
import { afterEach, expect, test, vi } from "vitest";
import { CHECK_IDS } from "../checks/list.js";
import { register } from "./check.js";

const SAMPLE = `node "${fileURLToPath(new URL("../checks/sample.testkit.mjs", import.meta.url))}"`;

afterEach(() => {
  process.exitCode = undefined;
  vi.restoreAllMocks();
});

async function check(...args) {
  const log = vi.spyOn(console, "log").mockImplementation(() => {});
  const program = new Command().exitOverride();
  register(program);
  await program.parseAsync(["check", "--window", "4000", ...args], { from: "user" });
  return { output: log.mock.lastCall[0], status: process.exitCode ?? 0 };
}

test("a sound command passes every check", async () => {
  const { output, status } = await check(
    "--command",
    SAMPLE,
    "--no-images",
    "--persistent",
    "--json",
    "--seed",
    "7",
    "--pin",
    "plan",
  );
  const passed = { id: expect.any(String), verdict: "pass", detail: expect.any(String) };
  expect([status, JSON.parse(output)]).toEqual([0, { checks: Array(CHECK_IDS.length).fill(passed) }]);
});

test("a failure can be accepted, and an error exits with 1", async () => {
  const command = `sed 's/Never push to main//'`;
  const { output } = await check("--command", command, "--accept", "shrinks,keeps-system", "--conversations", "0");
  expect(output).toMatch(/accepted +keeps-system +The system prompt was rewritten/);
  expect(await check("--command", "echo broken >&2; false")).toEqual({
    status: 1,
    output: expect.stringContaining("broken"),
  });
});

test("a command that does nothing does not pass", async () => {
  expect(await check("--command", "cat")).toEqual({
    status: 1,
    output: expect.stringContaining(`${CHECK_IDS.length} inconclusive`),
  });
});

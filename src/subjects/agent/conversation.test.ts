import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { scratchFolder } from "../../scratch.testkit.js";
import { AgentConversation } from "./conversation.js";
import { launchCommand } from "./launch.js";
import { findReader, parseNamedTool } from "./reader.js";

const STAND_IN = `node "${fileURLToPath(new URL("../../checks/agent/stand-in.testkit.mjs", import.meta.url))}"`;

afterEach(() => vi.unstubAllEnvs());

function open(command, timeoutMs = 60_000) {
  const setup = { launch: launchCommand(command), modelName: "m", window: 5000, timeoutMs, timeoutOption: "--timeout" };
  const agent = new AgentConversation(setup);
  onTestFinished(() => agent.close());
  return agent;
}

test("a command gets the contract, and neither the user's keys nor their home", async () => {
  const secrets = ["OPENAI_API_KEY", "GITHUB_TOKEN", "AWS_SECRET_ACCESS_KEY", "XDG_CONFIG_HOME", "CODEX_HOME"];
  for (const name of secrets) vi.stubEnv(name, "of-the-user");
  vi.stubEnv("MY_SETTINGS", join(homedir(), ".config/of-the-user"));
  vi.stubEnv("MAX_TOKENS", "7");
  const dump = join(scratchFolder(), "env");
  const agent = open(`{ env; echo "FILES=$(ls -A ~)"; } > "${dump}"; ${STAND_IN}`);
  const variables = () =>
    Object.fromEntries(
      readFileSync(dump, "utf8")
        .split("\n")
        .map((line) => line.split("=")),
    );

  expect(await agent.begin()).toBeUndefined();
  const first = variables();
  expect(first).toMatchObject({ FOLDCHECK_TURN: "1", FOLDCHECK_WINDOW: "5000", FOLDCHECK_MODEL: "m", FILES: "" });
  expect(first).toMatchObject({
    FOLDCHECK_CWD: process.cwd(),
    MAX_TOKENS: "7",
    ANTHROPIC_API_KEY: first.OPENAI_API_KEY,
  });
  expect(JSON.stringify(first)).not.toContain("of-the-user");
  expect(first.HOME).not.toBe(homedir());

  expect(await agent.turn({ message: "Go on.", replies: [{ text: "Done.", files: [] }] })).toBeUndefined();
  expect(variables()).toMatchObject({ FOLDCHECK_TURN: "2", HOME: first.HOME, FILES: "session.json" });
  await agent.close();
  expect([first.HOME, first.PWD].filter(existsSync)).toEqual([]);
});

test.each([
  ["echo on stdout; echo on stderr >&2; exit 3", /status 3\.\nThe end of its output:\non stdout\non stderr$/],
  ["./agent.sh", /scratch folder.*FOLDCHECK_CWD/],
  ["echo No key is set.", /without calling the model.*No key is set/s],
  ["echo 'Allow? [y/n]'; read answer < /dev/tty", /Allow\? \[y\/n\]/],
])("%s is explained", async (command, message) => {
  expect((await open(command).begin()).message).toMatch(message);
});

test("a hang is explained, and ends the whole process group", async () => {
  const { kind, message } = await open('sleep 600 & echo "Proceed? $!"; wait', 1500).begin();
  expect([kind, message]).toEqual(["hung", expect.stringMatching(/1\.5 s.*waiting for input.*--timeout.*Proceed\?/s)]);
  const stat = `/proc/${/\d+$/.exec(message)[0]}/stat`;
  // A container's first process may never reap it.
  await vi.waitFor(() => expect(existsSync(stat) && !/\) Z /.test(readFileSync(stat, "utf8"))).toBe(false));
});

const text = { type: "string" };
const tool = (name, properties) => ({
  name,
  description: "",
  parameters: { properties, required: Object.keys(properties) },
});

test.each([
  [[tool("read", { path: text }), tool("Bash", { command: text })], { command: "cat a.txt" }],
  [[tool("shell", { command: { type: "array" }, workdir: text })], { command: ["cat", "a.txt"], workdir: "." }],
  [[tool("exec_command", { cmd: text, limit: { type: ["number", "null"] } })], { cmd: "cat a.txt", limit: null }],
  [[tool("readFile", { filePath: { ...text, description: "An absolute path" } })], { filePath: "/work/a.txt" }],
  [
    [tool("write_file", { path: text }), tool("spreadsheet", { path: text }), tool("delete", { path: text })],
    undefined,
  ],
])("the tool that reads is found: %#", (tools, input) => {
  const reader = findReader(tools, "/work");
  expect(reader && JSON.parse(reader.argumentsFor("a.txt"))).toEqual(input);
});

test("a named tool takes its arguments from a template", () => {
  const reader = findReader([tool("docs", {})], "/work", parseNamedTool('docs={"op": "get", "id": "{{path}}"}'));
  expect(JSON.parse(reader.argumentsFor("a.txt"))).toEqual({ op: "get", id: "a.txt" });
});

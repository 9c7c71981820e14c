import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { user } from "../conversation/message.js";
import { scriptedModel } from "../models/scripted.testkit.js";
import { launchCommand } from "./agent/launch.js";
import { openScratch } from "./agent/scratch.js";
import { commandCompactor } from "./command.js";

const VARIABLES = { GITHUB_TOKEN: "a", NPM_TOKEN: "b", AWS_SECRET_ACCESS_KEY: "c", PGPASSWORD: "d", TOKEN_LIMIT: "9" };
const PRINT = `echo "got:${Object.keys(VARIABLES)
  .map((name) => `$${name}`)
  .join("")}:$OPENAI_API_KEY" >&2; exit 1`;
const signal = new AbortController().signal;

beforeEach(() => {
  for (const [name, value] of Object.entries({ ...VARIABLES, OPENAI_API_KEY: "real" })) vi.stubEnv(name, value);
});
afterEach(() => vi.unstubAllEnvs());

const RUNNERS = {
  "a command": (command, options) =>
    commandCompactor(
      command,
      options,
    )({
      messages: [user("Hello.")],
      tools: [],
      options: {},
      model: scriptedModel(() => ""),
      window: 9,
      target: 5,
      signal,
    }).catch(({ message }) => message),
  async "an agent"(command, options) {
    const scratch = openScratch();
    const env = scratch.environment({ apiKey: "foldcheck-key" });
    const { output, failure } = await launchCommand(
      command,
      options,
    )({ cwd: scratch.workspace, env, stdin: "", signal });
    scratch.remove();
    return `${failure}\n${output}`;
  },
};

test.each(Object.entries(RUNNERS))("%s gets no secret but those that passEnv names", async (_, run) => {
  expect(await run(PRINT, {})).toContain("got:9:foldcheck-");
  expect(await run(PRINT, { passEnv: ["AWS_SECRET_ACCESS_KEY", "PGPASSWORD", "OPENAI_API_KEY"] })).toContain(
    "got:cd9:foldcheck-",
  );
});

test.each(Object.entries(RUNNERS))("%s that fails is told what it did not get", async (_, run) => {
  expect(await run("echo NPM_TOKEN is not set >&2; exit 1", {})).toMatch(
    /did not get NPM_TOKEN, which.*passEnv.*--pass-env/,
  );
  expect(await run("exit 1", {})).toContain("passEnv");
});

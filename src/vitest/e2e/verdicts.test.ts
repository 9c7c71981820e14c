import { expect, test } from "vitest";
import { evalFile, installed } from "./project.testkit.js";

const cost = (compactor) =>
  `const result = await foldcheck.foldCost({ model, compactor: ${compactor}, scale: "small", window: 8000 });`;
const [PASSES, FAILS] = ['"truncate"', "() => JSON.parse('{')"].map(cost);
const OPEN = 'expect(await foldcheck.probeSurvival({ model, scale: "small", trials: 1 })).toPass();';

test("Vitest shows each colour, and a file that does not load leaves an error in the report", async () => {
  const user = installed({
    "evals/pass.eval.ts": evalFile(PASSES),
    "evals/fail.eval.ts": evalFile(FAILS),
    "evals/open.eval.ts": evalFile(OPEN),
    "evals/unloadable.eval.ts": evalFile("} syntax error"),
    "evals/twins.eval.ts": `${evalFile("")}\ntest("It works!", () => {});`,
  });
  const { stdout } = await user.start({}, ["run", "--reporter=json"]);
  const statuses = JSON.parse(stdout).testResults.map(({ name, assertionResults }) => {
    const { verdict } = user.report().results.findLast(({ file }) => name.endsWith(file));
    return [/(\w+)\.eval/.exec(name)[1], `${assertionResults[0]?.status} ${verdict}`];
  });
  expect(Object.fromEntries(statuses)).toEqual({
    pass: "passed pass",
    fail: "failed fail",
    open: "skipped inconclusive",
    unloadable: "undefined error",
    twins: "undefined error",
  });
  expect(stdout).toContain("needs a name of its own");
});

test.each([
  [{ LIVE: "1", MODELS: "local/m" }, "LOCAL_BASE_URL is not set"],
  [{ TRIALS: "x" }, "TRIALS=x is not valid"],
])("%j is named with no stack trace, and the project's other tests still run", async (variables, message) => {
  const user = installed({
    "evals/mine.eval.ts": evalFile(PASSES),
    "own.test.ts": 'import { test } from "vitest"; test("own", () => {});',
  });
  const { exitCode, all } = await user.start(variables);
  expect([exitCode, all]).toEqual([1, expect.stringContaining(message)]);
  expect(all).toMatch(/Test Files {2}1 failed \| 1 passed/);
  expect(all).not.toMatch(/❯ \S+:\d+:\d+|\n\s+at /);
});

test("three shards of a matrix, merged, give the report of one run", async () => {
  const files = { "evals/a.eval.ts": evalFile(cost('"sequential-rolling"')), "evals/b.eval.ts": evalFile(OPEN) };
  const user = installed(files, { matrix: ["sim/anthropic", "sim/openai", "sim/deepseek"] });
  await user.start();
  const whole = user.texts("reports");
  // Projects list their files in a race. Here one shard sees it end the other way.
  const race = `{ name: "race", configureVitest({ vitest: { specifications, config } }) {
    const glob = specifications.globTestSpecifications.bind(specifications);
    const order = config.shard?.index === 2 ? -1 : 1;
    specifications.globTestSpecifications = async (filters) =>
      (await glob(filters)).sort((a, b) => order * a.project.name.localeCompare(b.project.name));
  } }`;
  user.write("vitest.config.mjs", user.read("vitest.config.mjs").replace("plugins: [", `plugins: [${race}, `));
  expect(user.report().results).toHaveLength(6);
  for (const shard of [1, 2, 3]) await user.start({}, ["run", `--shard=${shard}/3`, "--reporter=blob"]);
  expect(user.report().results).toHaveLength(2);
  expect((await user.start({}, ["run", "--merge-reports"])).exitCode).toBe(0);
  expect(user.texts("reports")).toEqual(whole);
});

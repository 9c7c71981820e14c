import { expect, test } from "vitest";
import { evalFile, project } from "./project.testkit.js";
import { provider } from "./provider.testkit.js";

const cost = (compactor) =>
  `const result = await foldcheck.foldCost({ model, compactor: ${compactor}, scale: "small", gens: 2 });`;
const [PASSES, FAILS, DECLINES] = ['"truncate"', "() => JSON.parse('{')", "() => undefined"].map(cost);
const survival = (compactor) =>
  `await foldcheck.probeSurvival({ model, compactor: "${compactor}", trials: 6, arms: ["incremental"], reportAt: [4] })`;
const requests = (second) =>
  `["a", "${second}"].map((clock) => ({ model: "m", messages: [{ role: "system", content: clock + " rule".repeat(2000) }, { role: "user", content: "hi" }] }))`;

async function outcomes(bodies, variables) {
  const user = project(
    Object.fromEntries(Object.entries(bodies).map(([name, body]) => [`evals/${name}.eval.ts`, evalFile(body)])),
  );
  const { stdout } = await user.start(variables, ["run", "--reporter=json"]);
  const statuses = JSON.parse(stdout).testResults.map(({ name, assertionResults }) => {
    const entry = user.report().results.findLast(({ file }) => name.endsWith(file));
    return [
      /([\w-]+)\.eval/.exec(name)[1],
      `${assertionResults[0]?.status} ${entry.verdict}${entry.expected ? " (expected)" : ""}`,
    ];
  });
  return Object.fromEntries(statuses);
}

test("each verdict has its colour in Vitest, and the report agrees", async () => {
  expect(
    await outcomes({
      pass: `${PASSES} expect(result).toPass();`,
      fail: `${FAILS} expect(result).toPass();`,
      unasserted: FAILS,
      inconclusive: `${DECLINES} expect(result).toPass();`,
      known: `${FAILS} expect(result).toHaveVerdict("fail");`,
      negated: `${FAILS} expect(result).not.toPass();`,
      mended: `${PASSES} expect(result).toHaveVerdict("fail");`,
      assertion: `${PASSES} expect(result.window).toBe(1);`,
      thrown: `${PASSES} throw new Error("oops");`,
      unloadable: "} syntax error",
      "keeps-cache": `expect(${requests("a")}).toKeepCache({ model: "sim/deepseek" });`,
      "breaks-cache": `expect(${requests("b")}).toKeepCache({ model: "sim/deepseek" });`,
      checks:
        "expect(await foldcheck.checkCompactor(({ messages }) => messages.slice(-2), { window: 8000 })).toPassChecks();",
    }),
  ).toEqual({
    pass: "passed pass",
    fail: "failed fail",
    unasserted: "failed fail",
    inconclusive: "skipped inconclusive",
    known: "passed fail (expected)",
    negated: "passed fail (expected)",
    mended: "failed fail",
    assertion: "failed fail",
    thrown: "failed error",
    unloadable: "undefined error",
    "keeps-cache": "passed pass",
    "breaks-cache": "failed fail",
    checks: "failed fail",
  });
});

test("two tests that would share a fixture are refused", async () => {
  const user = project({ "evals/mine.eval.ts": `${evalFile("")}\ntest("It works!", () => {});` });
  expect(await user.start()).toMatchObject({ exitCode: 1, all: expect.stringContaining("needs a name of its own") });
});

test("STRICT=1 makes an inconclusive red", async () => {
  expect(await outcomes({ open: DECLINES }, { STRICT: "1" })).toEqual({ open: "failed inconclusive" });
});

test("the gate passes an equal compactor and fails a worse one", async () => {
  const compare = (candidate) =>
    `const baseline = ${survival("sequential-rolling")}; expect(${survival(candidate)}).toBeNoWorseThan(baseline, { margin: 0.1 });`;
  const statuses = await outcomes(
    { equal: compare("parallel-stitch"), worse: compare("truncate") },
    (await provider()).local,
  );
  expect(statuses).toEqual({ equal: "passed pass", worse: expect.stringMatching(/^failed/) });
});

test.each([
  [{ LIVE: "1", MODELS: "local/m" }, "LOCAL_BASE_URL is not set"],
  [{ LIVE: "1", MODELS: "deepseek/deepseek-flash" }, "DEEPSEEK_API_KEY is not set"],
  [{ MODELS: "gpt" }, 'Unknown offline model "gpt". Valid: sim/anthropic'],
  [{ TRIALS: "x" }, "TRIALS=x is not valid"],
])("%j is named with no stack trace, and the project's other tests still run", async (variables, message) => {
  const user = project({
    "evals/mine.eval.ts": evalFile(PASSES),
    "own.test.ts": 'import { test } from "vitest"; test("own", () => {});',
  });
  const { exitCode, all } = await user.start(variables);
  expect([exitCode, all]).toEqual([1, expect.stringContaining(message)]);
  expect(all).toMatch(/Test Files {2}1 failed \| 1 passed/);
  expect(all).not.toMatch(/❯ \S+:\d+:\d+|\n\s+at /);
});

test("three shards of a matrix, merged, give the report of one run", async () => {
  const files = { "evals/a.eval.ts": evalFile(cost('"sequential-rolling"')), "evals/b.eval.ts": evalFile(DECLINES) };
  const user = project(files, { matrix: ["sim/anthropic", "sim/openai", "sim/deepseek"] });
  await user.start();
  const whole = user.texts("reports");
  // Projects list their files in a race. Here one shard sees it end the other way.
  const race = `{ name: "race", configureVitest({ vitest: { specifications, config } }) {
    const glob = specifications.globTestSpecifications.bind(specifications);
    const order = config.shard?.index === 2 ? -1 : 1;
    specifications.globTestSpecifications = async (filters) =>
      (await glob(filters)).sort((a, b) => order * a.project.name.localeCompare(b.project.name));
  } }`;
  user.write("vitest.config.ts", user.read("vitest.config.ts").replace("plugins: [", `plugins: [${race}, `));
  expect(user.report().results).toHaveLength(6);
  for (const shard of [1, 2, 3]) await user.start({}, ["run", `--shard=${shard}/3`, "--reporter=blob"]);
  expect(user.report().results).toHaveLength(2);
  expect((await user.start({}, ["run", "--merge-reports"])).exitCode).toBe(0);
  expect(user.texts("reports")).toEqual(whole);
});

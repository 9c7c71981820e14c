import { test } from "vitest";
import { foldCost, probeSurvival } from "../index.js";
import { scriptedModel } from "../models/scripted.testkit.js";
import { expect } from "../vitest/matchers.js";
import { foldcheck } from "../vitest/plugin.js";
import { project } from "./project.testkit.js";
import { provider } from "./provider.testkit.js";

const cost = ({ model }) => foldCost({ model, scale: "small", arms: ["incremental"] });

test.each([
  ["a simulated test", {}, undefined, 2],
  ["a simulated test with the option", {}, 3, 3],
  ["a simulated test with the option and the variable", { GENERATOR: "2" }, 3, 2],
  ["a dry run", { DRY_RUN: "1", MODELS: "deepseek/deepseek-flash" }, undefined, 3],
  ["a dry run with the option", { DRY_RUN: "1", MODELS: "deepseek/deepseek-flash" }, 2, 2],
])("the generator of %s", async (_, variables, option, generator) => {
  expect((await project({}, option).run(variables, cost)).results).toMatchObject([{ generator }]);
});

test("a scenario outside a test stays on generator 2", async () => {
  expect(await cost({ model: scriptedModel(() => "A summary.") })).toMatchObject({ generator: 2 });
});

test("a recording takes the newest generator unless one is set, and its replay keeps it", async () => {
  const { local } = await provider();
  const mine = project();
  expect((await mine.run(local, cost)).results).toMatchObject([{ generator: 3 }]);
  await mine.run({ ...local, RECORD: "1", GENERATOR: "2" }, cost);
  expect(await mine.run({ GENERATOR: "3" }, cost, { asRecorded: true })).toMatchObject({
    states: ["passed"],
    results: [{ generator: 2, evidence: "recorded" }],
    notes: [expect.stringContaining("GENERATOR=3 does not apply")],
  });
});

test("a dry run prices one question for each arm and control, though the simulator answers in a sentence", async () => {
  const body = ({ model }) => probeSurvival({ model, compactor: "truncate", trials: 1, classes: ["correction"] });
  const { results } = await project().run({ DRY_RUN: "1", MODELS: "local/any" }, body);
  expect(results).toMatchObject([{ generator: 3, spend: { calls: 4 } }]);
});

test("a test of the first release passes with generator 1, and without it the failure names the setting", async () => {
  const body = async ({ model }) => expect(await foldCost({ model, compactor: "single-shot", gens: 3 })).toPass();
  const run = (option) => project({}, option).run({ MODELS: "sim/anthropic" }, body, { simulate: "only" });
  expect((await run(1)).states).toEqual(["passed"]);
  expect((await run(undefined)).errors).toMatch(/overflow.*foldcheck\(\{ generator: 1 \}\)/s);
  expect(await run(2)).toMatchObject({ states: ["failed"], errors: expect.not.stringContaining("generator:") });
});

test("a generator that does not exist is refused by name", async () => {
  expect(() => foldcheck({ generator: 9 })).toThrow(/generator.*1.*2.*3/s);
  await expect(project().run({ GENERATOR: "9" }, cost)).rejects.toThrow("GENERATOR=9 is not valid: use one of 1, 2, 3");
});

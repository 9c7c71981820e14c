import { expect, test } from "vitest";
import { casesOf } from "./cases.js";
import { folder } from "./project.testkit.js";
import { createWorker } from "./worker.js";

test.each([
  [undefined, {}, { simulate: true }, ["sim/anthropic", "sim/deepseek", "sim/openai"]],
  [["sim/openai"], {}, { simulate: true }, ["sim/openai"]],
  [["sim/openai"], {}, {}, ["sim/openai"]],
  [["sim/openai"], { MODELS: "sim/deepseek" }, { simulate: true }, ["sim/deepseek"]],
  [["sim/openai"], { MODELS: "all,sim/*" }, { simulate: "only" }, ["sim/anthropic", "sim/deepseek", "sim/openai"]],
])("the simulators %j, with %j and %j, run %j", (simulators, variables, options, models) => {
  const provided = { root: folder().root, runId: "run", config: {}, simulators, updateSnapshots: false };
  const cases = casesOf(createWorker(provided, variables), { file: "evals/mine.eval.ts", name: "it works", options });
  expect(cases.map(({ model }) => model).sort()).toEqual(models);
});

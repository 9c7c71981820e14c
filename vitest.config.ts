import { availableParallelism } from "node:os";
import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";
import { foldcheck } from "./src/vitest/plugin.js";

const source = (path: string): string => fileURLToPath(new URL(path, import.meta.url));
// Vitest leaves one core free, which on two cores is half of them.
const maxWorkers = availableParallelism();
const END_TO_END = "src/vitest/e2e/*.test.ts";

export default defineConfig({
  plugins: [
    foldcheck({
      include: ["evals/*.eval.ts"],
      generator: 3,
      retired: ["local/smollm2-135m"],
      simulators: ["sim/anthropic"],
    }),
  ],
  // The evals import the package by name, as a user's do, and get the source as it is now.
  resolve: { alias: { "foldcheck/vitest": source("src/vitest/index.ts"), foldcheck: source("src/index.ts") } },
  test: {
    projects: [
      // Loading the SDKs and the tokeniser anew for each file would take longer than the tests.
      {
        test: {
          name: "unit",
          include: ["src/**/*.test.ts"],
          exclude: [END_TO_END],
          isolate: false,
          maxWorkers,
          testTimeout: 120_000,
        },
      },
      {
        test: {
          name: "e2e",
          include: [END_TO_END],
          globalSetup: "src/vitest/e2e/build.testkit.ts",
          maxWorkers,
          testTimeout: 300_000,
        },
      },
    ],
  },
});

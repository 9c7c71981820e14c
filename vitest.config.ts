import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";
import { foldcheck } from "./src/vitest/plugin.js";

const source = (path: string): string => fileURLToPath(new URL(path, import.meta.url));

export default defineConfig({
  plugins: [foldcheck({ include: ["evals/*.eval.ts"] })],
  // The evals import the package by name, as a user's do, and get the source as it is now.
  resolve: { alias: { "foldcheck/vitest": source("src/vitest/index.ts"), foldcheck: source("src/index.ts") } },
  test: { name: "unit", include: ["src/**/*.test.ts"], testTimeout: 300_000 },
});

import { foldcheck } from "foldcheck/vitest";
import { defineConfig } from "vitest/config";

export default defineConfig({ plugins: [foldcheck()] });

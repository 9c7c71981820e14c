import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder } from "../../scratch.testkit.js";
import { experimentOf, experimentSchema } from "./experiment.js";
import { modeOf } from "./mode.js";
import { runSchema, runSettingsOf } from "./run.js";
import { checkEnvFile, readVariables } from "./variables.js";

test(".env gives way to the environment, and never turns on LIVE or RECORD", () => {
  const root = scratchFolder();
  writeFileSync(join(root, ".env"), '\ufeffSEED=2\r\nLIVE=1\r\nRECORD=1\r\nexport GENS="3"\r\nTRIALS=\r\nARM=full\r\n');
  expect(readVariables(root, { ARM: "both" })).toEqual({ SEED: "2", GENS: "3", ARM: "both" });
});

test.each([
  ["", Buffer.from("\ufeffBUDGET_USD=1\r\n", "utf16le")],
  [", big-endian,", Buffer.from("\ufeffBUDGET_USD=1\r\n", "utf16le").swap16()],
  [" after UTF-8", Buffer.concat([Buffer.from("SEED=2\n"), Buffer.from("BUDGET_USD=1\r\n", "utf16le")])],
])(".env in UTF-16%s is refused by name", (_, bytes) => {
  const root = scratchFolder();
  writeFileSync(join(root, ".env"), bytes);
  expect(() => checkEnvFile(root)).toThrow(/\.env is in UTF-16.*Save it as UTF-8/);
});

test("a dry run is never live", () => {
  expect(modeOf({ LIVE: "1", RECORD: "1", DRY_RUN: "1" }, "/")).toMatchObject({
    live: false,
    record: false,
    dryRun: true,
  });
});

test.each([
  ["TRIALS", "many", "whole number of 1 or more"],
  ["GENS", "0", "whole number of 1 or more"],
  ["PASS_RATIO", "90", "from 0 to 1"],
  ["IDLE", "6", "with its unit"],
  ["IDLE", "soon", "with its unit"],
  ["ARM", "half", "full, incremental, both"],
  ["SHAPES", "user,dev", "system+none, system, user+none, user"],
  ["COMPACTORS", "prune,rolling", "single-shot, parallel-stitch"],
  ["REPORT_AT", "1;2", "list of folds"],
])("%s=%s names the setting and what it takes", (name, value, advice) => {
  expect(() => experimentOf({ [name]: value })).toThrow(`${name}=${value} is not valid`);
  expect(() => experimentOf({ [name]: value })).toThrow(advice);
});

test("lists and durations are read", () => {
  expect(experimentOf({ SHAPES: "user, system+none", REPORT_AT: "all", IDLE: "6m" })).toEqual({
    SHAPES: ["user", "system+none"],
    REPORT_AT: "all",
    IDLE: 360_000,
  });
});

test("a budget must be a number, and recording must be live", () => {
  expect(() => runSettingsOf({ BUDGET_USD: "$5" })).toThrow("BUDGET_USD=$5 is not valid");
  expect(() => runSettingsOf({ RECORD: "1" })).toThrow("needs LIVE=1");
});

test.each([".env.example", "docs/settings.md"])("%s lists every setting", (path) => {
  const text = readFileSync(new URL(`../../../${path}`, import.meta.url), "utf8");
  const names = [...Object.keys({ ...runSchema.shape, ...experimentSchema.shape }), "REPORT_DIR", "STATE_DIR"];
  expect(names.filter((name) => !new RegExp(`\\b${name}\\b`).test(text))).toEqual([]);
});

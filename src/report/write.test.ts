import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { readReport } from "../results/read.js";
import { bare, reportOf, strategies, wholeReport } from "./results.testkit.js";
import { writeReport } from "./write.js";

function scratch() {
  const dir = mkdtempSync(join(tmpdir(), "foldcheck report "));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  return dir;
}

async function filesOf(report) {
  const dir = scratch();
  await writeReport(report, { dir });
  const paths = readdirSync(dir, { recursive: true }).filter((path) => statSync(join(dir, path)).isFile());
  return Object.fromEntries(paths.sort().map((path) => [path, readFileSync(join(dir, path), "utf8")]));
}

test("the files are the same in whatever order the results arrive", async () => {
  const results = [...wholeReport().results, bare({ reason: "A twin." })];
  const files = await filesOf(reportOf(...results));
  const folder = join("strategies", "importer", "acme-large");
  expect(Object.keys(files)).toEqual([
    "report.html",
    "report.json",
    "report.md",
    ...["comparison", "parallel-stitch", "single-shot", "truncate"].map((name) => join(folder, `${name}.md`)),
  ]);
  expect(files[join(folder, "single-shot.md")]).toContain("Never touch ledger.ts.");
  expect(await filesOf(reportOf(...results.toReversed()))).toEqual(files);
});

test("what is written reads back", async () => {
  const dir = scratch();
  await writeReport(wholeReport(), { dir });
  expect(readReport(join(dir, "report.json")).results).toEqual(expect.arrayContaining(wholeReport().results));
});

test("no name leaves the folder or overwrites another's file", async () => {
  const { transcript, strategies: rows } = strategies();
  const named = ["comparison", "../..", "A", "a"].map((strategy) => ({ ...rows[0], strategy }));
  const entry = strategies({ transcript: { ...transcript, name: "../../x" }, strategies: named });
  const paths = Object.keys(await filesOf(reportOf(entry, { ...entry, test: "another" })));
  expect(paths.filter((path) => path.startsWith(join("strategies", "x")))).toHaveLength(10);
});

test("the step summary is appended to, and stays within GitHub's limit", async () => {
  const dir = scratch();
  const stepSummaryPath = join(dir, "summary.md");
  const earlier = "é".repeat(512 * 1024 - 1500);
  writeFileSync(stepSummaryPath, earlier);
  await writeReport(wholeReport(), { dir, stepSummaryPath });
  const summary = readFileSync(stepSummaryPath, "utf8");
  expect(statSync(stepSummaryPath).size).toBeLessThanOrEqual(1024 * 1024);
  expect(summary.slice(earlier.length)).toMatch(/^\n# foldcheck\n\nNo test failed.*Shortened to fit/s);
});

test("a folder that cannot be written names the setting", async () => {
  const file = join(scratch(), "file");
  writeFileSync(file, "");
  await expect(writeReport(reportOf(), { dir: file })).rejects.toThrow("REPORT_DIR");
});

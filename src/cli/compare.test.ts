import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Command } from "commander";
import { expect, test, vi } from "vitest";
import { InputError } from "../errors.js";
import {
  bare,
  foldCost,
  inContextCache,
  outcomesOf,
  reportOf,
  survival,
  wholeReport,
} from "../report/results.testkit.js";
import { register } from "./compare.js";

async function compare(old, current, ...flags) {
  const dir = mkdtempSync(join(tmpdir(), "foldcheck-compare-"));
  const paths = Object.entries({ old, new: current }).map(([name, report]) => {
    const path = join(dir, `${name}.json`);
    writeFileSync(path, typeof report === "string" ? report : JSON.stringify(report));
    return path;
  });
  const write = vi.spyOn(process.stdout, "write").mockReturnValue(true);
  try {
    const program = new Command().exitOverride().configureOutput({ writeErr: () => {} });
    register(program);
    await program.parseAsync(["compare", ...paths, ...flags], { from: "user" });
    return { output: write.mock.calls.join("").replace(/ +/g, " "), code: process.exitCode ?? 0 };
  } finally {
    write.mockRestore();
    process.exitCode = undefined;
    rmSync(dir, { recursive: true });
  }
}

const gateOf = async (old, current, ...flags) => JSON.parse((await compare(old, current, "--json", ...flags)).output);
const run = (letters, changes = {}, fold = {}, trials = 6) =>
  survival(outcomesOf(Array(trials).fill(letters)), changes, fold);

test("a replay of the same recording is unchanged, not a new sample", async () => {
  const live = wholeReport().results.map((entry) => ({ ...entry, evidence: "live" }));
  expect(await compare(reportOf(...live), wholeReport())).toEqual({
    output: "## foldcheck: no worse\n\nResults: 7 unchanged.\n",
    code: 0,
  });
});

test("the same answers at another price are not tested", async () => {
  const gate = await gateOf(reportOf(run("kl", {}, {}, 3)), reportOf(run("kl", {}, { costUsd: 1 }, 3)));
  expect(gate).toMatchObject({ verdict: "pass", results: [{ status: "changed", change: { survival: null } }] });
});

test("a loss of facts fails the gate, with the cost and the summary diff", async () => {
  const [old, current] = [run("kkkk", {}, { summary: "Old." }), run("kkll", {}, { summary: "New.", costUsd: 0.06 })];
  const { output, code } = await compare(reportOf(old), reportOf(current));
  expect(code).toBe(1);
  expect(output).toMatch(/^## foldcheck: worse\n\nResults: 1 worse. The cost rose by 20%/);
  expect(output).toContain("| -50 points | fail |");
  expect(output).toContain("```diff\n-Old.\n+New.\n```");
  expect((await gateOf(reportOf(old), reportOf(current), "--margin", "0.6")).verdict).toBe("pass");
});

test("a cache ratio that fails its test fails the gate", async () => {
  const { output, code } = await compare(
    reportOf(inContextCache(0.98)),
    reportOf(inContextCache(0.1, { verdict: "fail" })),
  );
  expect(code).toBe(1);
  expect(output).toContain("| user: cache ratio | 98% | 10% | -88 points |");
});

test.each([
  ["newly broke", bare({ scenario: "fold-cost", verdict: "error" }), "fail"],
  ["newly fails as declared", foldCost({ verdict: "fail", expected: true }), "inconclusive"],
  ["lost its figures", bare({ scenario: "fold-cost" }), "inconclusive"],
  ["was renamed", foldCost({ test: "another name" }), "pass"],
  ["has nothing in common", bare(), "inconclusive"],
])("a test that %s", async (_, current, verdict) => {
  expect((await gateOf(reportOf(foldCost()), reportOf(current))).verdict).toBe(verdict);
});

test.each([{ seed: 2 }, { scale: "full" }, { model: "acme/small" }])(
  "says that %j cannot be paired",
  async (changes) => {
    const { output, code } = await compare(reportOf(run("kkkk")), reportOf(run("llll", changes, { summary: "New." })));
    expect(code).toBe(0);
    expect(output).toContain("foldcheck: not yet known");
    expect(output).toContain(`cannot be paired: they differ in ${Object.keys(changes)}`);
    expect(output).not.toContain("Summary diff");
  },
);

test("results that change alike do not weaken one another", async () => {
  const both = (letters) => reportOf(...["a", "b"].map((name) => run(letters, { test: name }, {}, 5)));
  const { results } = await gateOf(both("kk"), both("ll"));
  expect(results.map(({ change }) => change.survival.arms[0].pWorse)).toEqual([1 / 32, 1 / 32]);
});

test("results that cannot be told apart are not paired by guessing", async () => {
  const gate = await gateOf(reportOf(run("kk"), run("kl")), reportOf(run("lk"), run("ll")));
  expect(gate).toMatchObject({ verdict: "inconclusive", removed: { length: 2 } });
});

test("a long comparison still fits a comment, with whole diffs", async () => {
  const wordy = (word) => reportOf(run("kk", {}, { summary: `${word} line\n`.repeat(600) }));
  const { output } = await compare(wordy("old"), wordy("new"));
  expect(output.length).toBeLessThan(65_536);
  expect(output).toMatch(/```\n\n<\/details>\n\nShortened to fit/);
});

test("the table outlasts long diffs, and hundreds of results", async () => {
  const many = (summary, count) =>
    reportOf(
      ...Array.from({ length: count }, (_, index) =>
        run("k", { test: `test ${index} ${"of a long name ".repeat(7)}`, evidence: "simulated" }, { summary }, 1),
      ),
    );
  const diffs = await compare(many("old\n".repeat(9), 2), many(`${"x".repeat(32_000)}\n`, 2));
  expect(diffs.output.match(/Before and after/g)).toHaveLength(2);
  const crowd = await compare(many("Old.", 200), many("New.", 200));
  expect(crowd.output).toMatch(/What changed[\s\S]*\| test 0 [\s\S]*And \d+ more/);
});

test("the flags reach the gate", async () => {
  const [old, lossy] = [reportOf(run("kkkk")), reportOf(run("kkkl"))];
  expect((await compare(old, lossy, "--margin", "0.3")).code).toBe(0);
  expect((await compare(old, lossy, "--margin", "0.3", "--critical", "user-constraint")).code).toBe(1);
  await expect(compare(old, old, "--critical", "user-constraint,rules")).rejects.toThrow('Unknown probe class "rules"');
  await expect(compare(reportOf(bare()), reportOf(bare()), "--critical", "x")).rejects.toThrow("scores probes");
  const dearer = reportOf(run("kkkk", {}, { costUsd: 0.06 }));
  expect((await compare(old, dearer, "--max-cost-rise", "20%")).code).toBe(0);
  expect((await compare(old, dearer, "--max-cost-rise", "0.1")).code).toBe(1);
  await expect(compare(old, dearer, "--max-cost-rise", "20")).rejects.toThrow("0.2 or 20%");
  const unpriced = reportOf(run("kkkk", {}, { costUsd: null }));
  expect((await gateOf(old, unpriced, "--max-cost-rise", "0.1")).verdict).toBe("inconclusive");
  expect((await compare(old, reportOf())).code).toBe(1);
  expect(await gateOf(old, reportOf(), "--allow-removed")).toMatchObject({ verdict: "inconclusive" });
});

test("a byte-order mark and Windows line ends read like a clean file", async () => {
  const saved = `\ufeff${JSON.stringify(wholeReport(), null, 2).replaceAll("\n", "\r\n")}`;
  expect((await compare(saved, wholeReport())).output).toContain("7 unchanged");
});

test.each([
  ["{", /new\.json cannot be read/],
  [{ version: 2, results: [], notes: [] }, /reads version 1/],
  [reportOf({ ...foldCost(), presentation: undefined, arms: undefined }), /results\.0 is damaged: arms/],
  [reportOf({ ...foldCost(), compactor: undefined }), /results\.0 is damaged: compactor/],
  [reportOf(bare({ verdict: "fine" })), /results\.0 is damaged: verdict/],
])("bad input %# names the file and the place", async (current, message) => {
  const error = await compare(wholeReport(), current).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(InputError);
  expect(error.message).toMatch(message);
});

test("a margin in points is refused", async () => {
  await expect(compare(reportOf(), reportOf(), "--margin", "10")).rejects.toThrow("0.1 for ten points");
});

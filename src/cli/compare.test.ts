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
    output: expect.stringMatching(/^## foldcheck: no worse\n\nResults: 7 unchanged. This compares .*\n$/),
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
  expect(output).toContain("| 24 of 24 | 12 of 24 | -50 points |");
  expect(output).toContain('The answer is "ledger.ts", and the model now says "main.ts".');
  expect(output).toContain("```diff\n-Old.\n+New.\n```");
  expect((await gateOf(reportOf(old), reportOf(current), "--margin", "0.6")).verdict).toBe("pass");
});

test("a cache ratio that fails its test fails the gate", async () => {
  const { output, code } = await compare(
    reportOf(inContextCache(0.98)),
    reportOf(inContextCache(0.1, { verdict: "fail" })),
  );
  expect(code).toBe(1);
  expect(output).toContain("| Read from the cache, user shape | 98% | 10% | -88 points |");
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
    expect(output).not.toContain("```diff");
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

test("a comment has at most 60 lines, however much changed", async () => {
  const many = (word, letters, costUsd) => {
    const outcomes = outcomesOf(Array(6).fill(letters)).map((one) => ({
      ...one,
      question: `${one.probe}?\n`.repeat(99),
    }));
    const fold = { summary: `${word} ${"line ".repeat(99)}\n`.repeat(40), costUsd };
    const names = Array.from({ length: 5 }, (_, index) => `test ${index} ${"of a long name\n".repeat(20)}`);
    const logged = survival(outcomes, { test: "on logs", fromLogs: true }, fold);
    return reportOf(logged, ...names.map((name) => survival(outcomes, { test: name }, fold)));
  };
  const { output } = await compare(many("old", "kkkk", 1), many("new", "llll", 2));
  expect(output.split("\n").length).toBeLessThanOrEqual(60);
  expect(output.length).toBeLessThan(65_536);
  expect(output).toMatch(/And 2 more.*10 of the 12 figures.*--quote-logs/s);
  expect(output.match(/^Example /gm)).toHaveLength(3);
});

test("under --strict or STRICT=1, only a pass exits 0", async () => {
  const [old, fewer] = [reportOf(run("kkkk")), reportOf(run("llll", {}, {}, 2))];
  expect((await compare(old, fewer, "--critical", "user-constraint")).code).toBe(0);
  expect(await compare(old, fewer, "--strict")).toEqual({ code: 1, output: expect.stringContaining("not yet known") });
  vi.stubEnv("STRICT", "1");
  const codes = [(await compare(old, fewer)).code, (await compare(old, old)).code];
  vi.unstubAllEnvs();
  expect(codes).toEqual([1, 0]);
});

test("a secret in a report of an earlier release is masked, and is no change", async () => {
  const saying = (summary) => reportOf(run("kk", {}, { summary }));
  expect((await compare(saying("TOKEN=a1b2c3d4e5"), saying("TOKEN=[secret]"))).output).toContain("1 unchanged");
  expect((await compare(saying("TOKEN=a1b2c3d4e5"), saying("None."))).output).toContain("-TOKEN=[secret]");
});

test("the flags reach the gate", async () => {
  const [old, lossy] = [reportOf(run("kkkk")), reportOf(run("kkkl"))];
  expect((await compare(old, lossy, "--margin", "0.3")).code).toBe(0);
  expect((await compare(old, lossy, "--margin", "0.3", "--critical", "user-constraint")).code).toBe(1);
  await expect(compare(old, old, "--critical", "user-constraint,rules")).rejects.toThrow('Unknown probe class "rules"');
  await expect(compare(reportOf(bare()), reportOf(bare()), "--critical", "x")).rejects.toThrow("scores facts");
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

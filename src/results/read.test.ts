import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { gateReports } from "../compare/gate.js";
import { measureTheSame } from "../compare/match.js";
import { presented } from "../presentation/view.js";
import { renderComment } from "../report/comparison/comment.js";
import { renderHtml } from "../report/html/report.js";
import { layoutOf } from "../report/layout.js";
import { renderBlocks, reportBlocks } from "../report/markdown.js";
import { billed, foldCost, outcomesOf, reportOf, survival, wholeReport } from "../report/results.testkit.js";
import { renderTerminal } from "../report/terminal.js";
import { scratchFolder } from "../scratch.testkit.js";
import { readReport, reportJson } from "./read.js";

function read(text) {
  const path = join(scratchFolder(), "report.json");
  writeFileSync(path, text);
  return readReport(path);
}

const asFirstWritten = (...entries) =>
  read(JSON.stringify(reportOf(...entries), (key, value) => (key === "presentation" ? undefined : value))).results;

describe("a scenario whose code the reader lacks", () => {
  const view = {
    question: "are edited files kept?",
    finding: ({ kept }) => `It kept ${kept} files.`,
    tables: ({ kept }) => [{ title: "Files", columns: ["File", "Bytes", "Kept"], rows: [["a.ts", 12_345, kept > 1]] }],
    figures: ({ kept }) => [{ name: "files kept", unit: "count", value: kept }],
    summaries: ({ kept }) => [{ label: "the fold", text: `Kept ${kept}.` }],
  };
  const { presentation, arms, ...fields } = foldCost();
  const own = (kept, changes = {}) => presented({ ...view, ...changes }, { ...fields, scenario: "edited", kept });
  const stored = (entry) => read(reportJson(reportOf(entry)));

  test("is read whole and shown in all three reports", () => {
    expect(stored(own(2)).results).toEqual([own(2)]);
    const layout = layoutOf(stored(own(2)));
    for (const text of [
      renderTerminal(layout, { tables: true }),
      renderBlocks(reportBlocks(layout)),
      renderHtml(layout),
    ]) {
      const words = text.replace(/<script>.*/s, "").replace(/<[^>]+>/g, " ");
      expect(words).toMatch(/Are edited files kept\? \(edited\).*a\.ts\W+12,345\W+yes/s);
      expect(words).toContain("It kept 2 files.");
    }
  });

  test("is compared by its figures and summaries", () => {
    const comment = renderComment(gateReports(stored(own(2)), stored(own(1)), 0.1)).replace(/ +/g, " ");
    expect(comment).toContain("| files kept | 2 | 1 | -50% |");
    expect(comment).toContain("-Kept 2.\n+Kept 1.");
  });

  test("shows its figures if it has no tables, and its reason if it has no finding", () => {
    const layout = layoutOf(reportOf(own(0 / 0, { tables: undefined, finding: undefined })));
    expect(renderTerminal(layout, { tables: true })).toMatch(/files kept +unknown.*As required/s);
  });

  test.each([
    [
      { tables: () => [{ title: "T", columns: ["A"], rows: [[1, 2]] }] },
      /edited.*tables\.0\.rows: each row must have one cell/,
    ],
    [{ tables: () => [{ title: "T", columns: ["A"], rows: [[undefined]] }] }, /tables\.0\.rows\.0\.0: must be text/],
    [{ figures: () => [{ name: "n", unit: "files", value: 1 }] }, /figures\.0\.unit.*"count"/],
  ])("is told what its view got wrong: %#", (changes, message) => {
    expect(() => own(1, changes)).toThrow(message);
  });
});

test("summaries and probes are written once, and read back", () => {
  const summary = "A long summary. ".repeat(40);
  const entry = survival(outcomesOf(["kkl"]), { previous: survival(outcomesOf(["kkk"])) }, { summary });
  const text = reportJson(reportOf(entry));
  expect(text.split(summary)).toHaveLength(3);
  expect(text.match(/"planted"/g)).toHaveLength(6);
  expect(read(text).results).toEqual([entry]);
  expect(() => read(text.replace('"arms"', '"legs"'))).toThrow(/results\.0 is damaged: presentation\./);
});

describe("a report without presentations", () => {
  test("gets them from the built-in scenarios, and keeps every field", () => {
    const { results } = wholeReport();
    const migrated = results.map((entry) =>
      entry.presentation ? { ...entry, presentation: { ...entry.presentation, migrated: true } } : entry,
    );
    expect(asFirstWritten(...results)).toEqual(migrated);
  });

  test("is unchanged by a field that it could not have, and changed by one that differs", () => {
    const [old] = asFirstWritten(survival(outcomesOf(["kl"])));
    expect(measureTheSame(old, billed("rolling", "kl"))).toBe(true);
    expect(measureTheSame(old, billed("rolling", "ll"))).toBe(false);
    expect(measureTheSame(survival(outcomesOf(["kl"])), billed("rolling", "kl"))).toBe(false);
  });

  test("is unchanged by a newer scorer's reading of the same recording, and by nothing else", () => {
    const recording = { server: "llama.cpp", recordedAt: "2026-01-02" };
    const [old] = asFirstWritten(survival(outcomesOf(["kl"]), { recording }));
    const rescored = (changes, fold) => survival(outcomesOf(["kc"]), { recording, ...changes }, fold);
    expect(measureTheSame(old, rescored())).toBe(true);
    expect(measureTheSame(old, rescored({ recording: { ...recording, recordedAt: "2026-02-03" } }))).toBe(false);
    expect(measureTheSame(old, rescored({}, { summary: "Other words." }))).toBe(false);
    expect(measureTheSame(old, rescored({}, { tokensAfter: 1 }))).toBe(false);
  });
});

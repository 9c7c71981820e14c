import { expect, test } from "vitest";
import {
  formatPercent,
  formatSeconds,
  formatTokens,
  formatUsd,
  markdownCode,
  markdownTable,
  markdownText,
  oneLine,
  safeText,
  terminalTable,
} from "./format.js";

test("control characters are spelled out and lines are kept", () => {
  expect(safeText("a\x1b[2Jb\r\nc\rd\x9b\u202e\te")).toBe("a\\x1b[2Jb\nc\\x0dd\\x9b\\u202e\te");
});

test("a line is never cut inside a character", () => {
  expect(oneLine("ab\n😀😀", 5)).toBe("ab …");
});

test.each([
  ["a | b", "a \\| b"],
  ["a \\| b", "a \\\\\\| b"],
  ["<b>&amp;", "&lt;b&gt;&amp;amp;"],
  ["![x](https://example.com)", "!\\[x\\](https\\://example.com)"],
  ["_a_ read_file", "\\_a\\_ read_file"],
  ["- a\n# b", "\\- a \\# b"],
  ["1. a", "1\\. a"],
  ["1.5 s", "1.5 s"],
  ["@team", "@&#8203;team"],
])("%j stays text in Markdown", (text, escaped) => {
  expect(markdownText(text)).toBe(escaped);
});

test("text cannot close its fence", () => {
  expect(markdownCode("```\n# out")).toBe("````text\n```\n# out\n````");
});

test("figures have one format, and null is unknown", () => {
  expect([1234567.4, -1200, 0, null].map(formatTokens)).toEqual(["1,234,567", "-1,200", "0", "unknown"]);
  expect([1234.5, 0.12345, -0.0000123, 0, null].map(formatUsd)).toEqual([
    "$1,234.50",
    "$0.1235",
    "-$0.000012",
    "$0",
    "unknown",
  ]);
  expect([4.24, 59.99, 365, 7800].map(formatSeconds)).toEqual(["4.2 s", "1 min 0 s", "6 min 5 s", "2 h 10 min"]);
  expect([0.975, 1, null].map(formatPercent)).toEqual(["97.5%", "100%", "unknown"]);
});

test("one table renders to both views", () => {
  const table = {
    columns: [{ title: "Name" }, { title: "N", align: "right" as const }],
    rows: [
      ["a|b\nc", "1"],
      ["漢字", "200"],
    ],
  };
  expect(terminalTable(table)).toBe("Name     N\n──────────\na|b c    1\n漢字   200");
  expect(markdownTable(table).split("\n")[2]).toBe("| a\\|b c |   1 |");
});

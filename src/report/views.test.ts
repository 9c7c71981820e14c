import { describe, expect, test } from "vitest";
import { renderHtml } from "./html/report.js";
import { layoutOf } from "./layout.js";
import { renderBlocks, reportBlocks } from "./markdown.js";
import {
  bare,
  foldCost,
  hostileReport,
  inContextCache,
  outcomesOf,
  reportOf,
  spend,
  strategies,
  survival,
  wholeReport,
} from "./results.testkit.js";
import { sectionsOf } from "./sections/sections.js";
import { renderTerminal } from "./terminal.js";

const laidOut = (...entries) => layoutOf(reportOf(...entries));

/** The terminal view with its columns closed up. */
const shown = (...entries) => renderTerminal(laidOut(...entries), { tables: true }).replace(/ +/g, " ");

test("every table names its evidence", () => {
  const tables = sectionsOf([...wholeReport().results, inContextCache(1, { evidence: "simulated" })])
    .flatMap(({ blocks }) => blocks.flatMap((block) => block.blocks ?? block))
    .filter(({ type }) => type === "table");
  expect(tables.length).toBeGreaterThan(10);
  for (const { caption, columns } of tables)
    expect(caption + columns.map(({ title }) => title)).toMatch(/recorded|Evidence/);
});

test("the grid shows both controls, and keeps the tail and the unanswered apart", () => {
  const text = shown(survival(outcomesOf(["kkltc", "klugk"])));
  expect(text).toContain("user-constraint 4 of 8 8 of 9 1 of 9 4 of 6 ");
  expect(text).toContain("Still word for word 1 of 1 ");
  expect(text).toContain("3 of 9 questions are left out (1 missed even with the full history,");
  expect(text).toContain("the model left 1 question unanswered.");
  expect(text).toContain("user-constraint 2 dropped at compaction 2 ×2 ledger.ts main.ts");
  expect(text).not.toContain("Answers invented");
  expect(shown(survival(outcomesOf(["u"])))).toContain("user-constraint – 1 of 1 0 of 1 – –");
});

test("a figure that was not reported is unknown, not zero", () => {
  const summariser = spend({ cacheReported: false, costUsd: null });
  expect(shown(strategies({}, { summariser, costUsd: null }))).toContain("5,100 400 2 12,000 unknown 500 3.0 s");
  expect(shown(inContextCache(null))).toContain("user pass 12,000 unknown unknown $0.0100 no heading");
});

test("a model whose test broke counts among those that did not pass", () => {
  const broken = bare({ scenario: "in-context-cache", model: "acme/small", verdict: "error", reason: "No key." });
  const text = shown(inContextCache(1), broken);
  expect(text).toContain("1 of 2 passed");
  expect(text).toContain("system unsupported");
  expect(text).toContain("No key.");
});

test("a failed fold names its number, its error and the reasoning dropped", () => {
  expect(shown(foldCost())).toContain(
    "compaction 2 overflowed the window: The prompt is too long.\n- Starting from the whole transcript, compacting dropped 3 reasoning blocks",
  );
});

test("further simulators keep their totals in the terminal and their folds in Markdown", () => {
  const entries = ["sim/a", "sim/b"].map((model) => foldCost({ model, evidence: "simulated" }));
  expect(shown(...entries).match(/Cost per compaction/g)).toHaveLength(1);
  expect(shown(...entries)).toContain("sim/b whole transcript 1 of 2 24,000");
  expect(renderBlocks(reportBlocks(laidOut(...entries))).match(/Cost per compaction, window/g)).toHaveLength(2);
});

test("the run ends with its counts, and with money spent apart from money that was not", () => {
  const text = shown(
    bare({ evidence: "live", spend: spend({ costUsd: 1 }) }),
    bare({ evidence: "live", verdict: "inconclusive", spend: spend({ costUsd: null }) }),
    bare({ verdict: "fail", expected: true, spend: spend({ costUsd: 20 }) }),
    bare({ evidence: "simulated", verdict: "fail", spend: spend({ costUsd: 300 }) }),
    bare({ verdict: "error" }),
  );
  expect(
    text
      .replaceAll("\n", " ")
      .trim()
      .split(/(?=1 pass,)/)[1],
  ).toBe(
    "1 pass, 1 known weak spot, 1 inconclusive, 1 failure, 1 error. " +
      "Spent: $1.00 for 2 live calls plus an unknown amount for 2 live calls without prices. " +
      "Made live, the 2 recorded calls would cost $20.00. Made live, the 2 simulated calls would cost $300.00.",
  );
});

test("a live run shows its pairing with the recording, the facts that changed and the summary diff", () => {
  const previous = survival(outcomesOf(["kkl"]), {}, { summary: "Old words." });
  const text = shown(
    survival(outcomesOf(["llk"]), { evidence: "live", previous }, { summary: "New words.", costUsd: 0.1 }),
  );
  expect(text).toContain("live against recorded");
  expect(text).toContain("2 facts lost: user-constraint ×2\n- incremental: 1 fact gained");
  expect(text).toContain("Cost of compacting $0.1000 $0.2000 +100%");
  expect(text).toContain("│ -Old words.\n│ +New words.");
});

test("a model without prices is charted in uncached tokens, and the page says so", () => {
  expect(renderHtml(laidOut(strategies({}, { costUsd: null })))).toContain("cost is given in uncached tokens");
  expect(renderHtml(laidOut(strategies()))).not.toContain("has no prices");
});

describe("hostile text", () => {
  test("cannot steer a terminal or a CI runner", () => {
    const text = renderTerminal(layoutOf(hostileReport()), { tables: true });
    expect(text).toContain('<img src="x" onerror="alert(2)"> a|b \\x1b[2J');
    expect(text).not.toMatch(/[^\P{Cc}\n]|^\s*::/mu);
  });

  test("is no markup in Markdown, and breaks no table", () => {
    const markdown = renderBlocks(reportBlocks(layoutOf(hostileReport())));
    const prose = markdown.replace(/^(`{3,})\w+\n.*?^\1$/gms, "").replace(/<\/?(details|details open|summary)>/g, "");
    expect(prose).toContain("&lt;/script&gt;");
    expect(prose).not.toMatch(/<|```|@team/);
    expect(markdown).not.toContain("\x1b");
    const tables = prose.match(/^(\|.*\n)+/gm);
    expect(tables.length).toBeGreaterThan(5);
    for (const table of tables) {
      const bars = table
        .trim()
        .split("\n")
        .map((row) => row.replace(/\\./g, "").split("|").length);
      expect(new Set(bars).size).toBe(1);
    }
  });

  test("adds no element to the page", () => {
    const page = renderHtml(layoutOf(hostileReport()));
    expect(page.match(/<\/script>/g)).toHaveLength(3);
    expect(page).not.toContain("<img");
    expect(page).not.toContain("\x1b");
  });
});

import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { GLOSSARY } from "./glossary.js";
import { prose } from "./html/prose.js";
import { renderHtml } from "./html/report.js";
import { layoutOf } from "./layout.js";
import { renderBlocks, reportBlocks } from "./markdown.js";
import {
  bare,
  billed,
  foldCost,
  inContextCache,
  outcomesOf,
  reportOf,
  strategies,
  survival,
  wholeReport,
} from "./results.testkit.js";
import { renderTerminal } from "./terminal.js";
import { tradeOffChartsOf } from "./trade-offs.js";

const laidOut = (...entries) => layoutOf(reportOf(...entries));
const brief = (...entries) => renderTerminal(laidOut(...entries), { tables: false });

/** The words of the terminal, the Markdown and the page, without their layout. */
function allViews(...entries) {
  const layout = laidOut(...entries);
  const page = renderHtml(layout).match(/<main>.*<\/main>/s)[0];
  return [
    renderTerminal(layout, { tables: true }),
    renderBlocks(reportBlocks(layout)),
    page.replace(/<[^>]+>/g, ""),
  ].map((text) => text.replace(/\s+/g, " "));
}

test.each([
  [[bare(), bare()], "No test failed."],
  [[bare(), bare({ verdict: "fail", expected: true })], "No test failed. 1 of the 2 results is a known weak spot"],
  [[bare(), bare({ verdict: "inconclusive" })], "No test failed. 1 of the 2 results is inconclusive."],
  [
    [bare({ verdict: "error" }), bare({ verdict: "fail" }), bare({ verdict: "inconclusive" })],
    "2 of the 3 results failed.",
  ],
])("headline %# is in every view", (entries, headline) => {
  for (const view of allViews(...entries)) expect(view).toContain(headline);
});

test("neither a headline nor a finding hides failed folds, a control that missed or answers that were not given", () => {
  const caveats =
    "2 of 2 compactions failed, 1 of 4 answers could not be scored, and the model missed 2 of 4 questions even with the full history";
  for (const view of allViews(survival(outcomesOf(["kccu"]), {}, { outcome: "failed" }))) {
    expect(view).toContain(`No test failed. In the recorded results, ${caveats}.`);
    expect(view).toMatch(new RegExp(`1 of 1 fact \\([^)]*\\) survived up to 2 compactions\\. ${caveats}`));
  }
  expect(brief(survival(outcomesOf(["kk"])))).not.toMatch(/full history|In the recorded/);
});

test("arms that share a control count its questions once", () => {
  const [arm] = survival(outcomesOf(["kc"])).arms;
  expect(laidOut(survival([], { arms: [arm, { ...arm, arm: "full" }] })).caveats).toEqual([
    "In the recorded results, the model missed 1 of 2 questions even with the full history.",
  ]);
});

describe("the short terminal view", () => {
  test("gives an answer once, however many models gave it", () => {
    const text = brief(...[..."abc"].map((model) => foldCost({ model })));
    expect(text).toMatch(
      /^What does compaction cost, and can it get stuck\? \(fold-cost\)\n {2}.* on a, b, and c, recorded:\n/,
    );
    expect(text.match(/gets stuck/g)).toHaveLength(1);
  });

  test("sets compactors side by side, the best first, with their failed folds and what was left out", () => {
    const text = brief(
      billed("cheap", "klc", { totalUsd: 1 }),
      billed("good", "kkc", { totalUsd: 2 }),
      billed("broken", "llc", { totalUsd: 0.1 }, { outcome: "failed", error: "It threw." }),
    ).replace(/\s+/g, " ");
    expect(text).toMatch(
      /Compactor Facts kept 95% range Total cost Failed compactions ─+ good (\d+) of \1 \S+ \$2.00 cheap/,
    );
    expect(text).toMatch(/broken 0 of \d+ \S+ – (\d+) of \1 broken: One compaction failed: It threw\./);
    expect(text).toMatch(/The model missed \d+ of \d+ questions even with the full history\. Those are left out\./);
  });

  test("ranks last a compactor that kept its facts by never compacting", () => {
    const text = brief(
      billed("idle", "kk", { totalUsd: 1 }, { outcome: "failed", error: "It threw." }),
      billed("working", "kl", { totalUsd: 2 }),
    );
    expect(text).toMatch(/─\n +working .*\n +idle /);
  });

  test("ends with what failed, why and what to change, and gives one reason once", () => {
    const open = { verdict: "inconclusive", reason: "Too few." };
    const text = brief(
      survival(outcomesOf(["kll"]), { test: "it remembers", verdict: "fail", reason: "It forgot." }),
      bare({ ...open, test: "one" }),
      bare({ ...open, test: "two" }),
    );
    expect(text).toMatch(/INCONCLUSIVE: one .*\nINCONCLUSIVE: two .*\n {2}Too few\.\n/);
    expect(text).toMatch(/FAILED: it remembers \(.*\)\n {2}It forgot\.\n {2}Change the prompt.*\n {2}See \S+\.\n/);
    expect(text).not.toContain("───");
  });

  test("needs no glossary", () => {
    expect(brief(...wholeReport().results)).not.toMatch(
      /\b(arms?|generation|ceiling|cuts?|control|computed|declared)\b/,
    );
  });

  test("does not quote the figures of a run that broke", () => {
    const text = brief(survival(outcomesOf(["kk"]), { verdict: "error", reason: "No key." }));
    expect(text).toContain("No key.");
    expect(text).not.toContain("2 of 2");
  });
});

test("strategies stand in order of cost, a failed one last, and a sentence names the cheapest", () => {
  const rows = strategies().strategies;
  const broken = {
    ...rows[0],
    strategy: "broken",
    retention: null,
    fold: { ...rows[0].fold, outcome: "failed", costUsd: 0 },
  };
  for (const view of allViews(strategies({ strategies: [broken, ...rows] }))) {
    expect(view).toMatch(
      /is truncate, at \\?\$0.0100. It leaves 5,100 of 25,000 tokens and keeps 1 of 4.*?single-shot kept the most/,
    );
    expect(view).toMatch(
      /Strategy\W*Outcome.*?truncate\W*folded.*?single-shot\W*folded.*?parallel-stitch\W*folded.*?broken\W*failed/,
    );
  }
});

test("more cached tokens than the first prompt had are explained", () => {
  const [shape] = inContextCache(1).shapes;
  const surplus = { ...shape, firstPromptTokens: 2563, usage: { ...shape.usage, cacheRead: 2572 } };
  for (const view of allViews(inContextCache(1, { shapes: [surplus] })))
    expect(view).toContain(
      "2,572 cached tokens after a first prompt of 2,563, because the server also caches the reply",
    );
  expect(allViews(inContextCache(1)).join()).not.toContain("also caches");
});

test("a fold's size stands beside a real one's, and a recording names its set-up", () => {
  const recording = { server: "llama.cpp", recordedAt: "2026-01-02T03:04:05Z", setup: "Q8, greedy" };
  for (const view of allViews(foldCost({ recording }))) {
    expect(view).toMatch(/takes about 25,000 tokens and writes a summary of 1\d\. Real agents compact about 90,000/);
    expect(view).toContain("Recorded from llama.cpp on 2026-01-02. Set-up: Q8, greedy");
  }
});

describe("facts against the bill", () => {
  const pointsOf = (...entries) =>
    tradeOffChartsOf(entries)[0].points.map(({ name, cost, best }) => [name.split(",")[0], cost, best]);

  test("uses the whole bill, and marks only what nothing beats", () => {
    const [cheap, good] = [billed("cheap", "kl", { totalUsd: 1 }), billed("good", "kk", { totalUsd: 2 })];
    expect(pointsOf(billed("dear", "kk", { totalUsd: 3 }), good, cheap, { ...cheap, test: "again" })).toEqual([
      ["cheap", 1, true],
      ["good", 2, true],
      ["dear", 3, false],
    ]);
  });

  test("lets neither failed folds nor a conversation over the window win", () => {
    const overWindow = { turn: 3, generation: 1, tokens: 40_000, window: 32_000 };
    const idle = billed("idle", "kk", { totalUsd: 0.1, overWindow });
    const failing = billed("failing", "kk", { totalUsd: 0.2 }, { outcome: "failed" });
    expect(pointsOf(idle, failing, billed("sound", "kl", { totalUsd: 2 }))).toEqual([
      ["sound", 2, true],
      ["idle", null, false],
      ["failing", null, false],
    ]);
    expect(pointsOf(strategies({}, { outcome: "failed" })).map(([, , best]) => best)).toEqual([false, false, false]);
  });

  test("is in tokens for a model without prices", () => {
    const [field] = tradeOffChartsOf([billed("local", "kl", { totalUsd: null, tokens: 5000 })]);
    expect(field).toMatchObject({ cost: { unit: "tokens" }, points: [{ cost: 5000 }] });
  });

  test("keeps other conversations and models apart", () => {
    const asked = outcomesOf(["kl"]);
    expect(
      tradeOffChartsOf([
        survival(asked),
        survival(asked, { conversation: "other" }),
        survival(asked, { model: "b/c" }),
      ]),
    ).toHaveLength(3);
  });
});

test("a sentence on the page shows code as code, and explains a word once, but not inside a name", () => {
  const text = String(prose("Run `a <b>` on fold-cost, src/fold or fold.ts. Folds fail, and a fold is dear."));
  expect(text.replace(/<button[^>]*>/g, "[").replace(/<\/button>/g, "]")).toBe(
    "Run <code>a &lt;b&gt;</code> on fold-cost, src/fold or fold.ts. [Folds] fail, and a fold is dear.",
  );
});

test("the pages' definitions are those of the manual's glossary", () => {
  const manual = readFileSync(new URL("../../docs/glossary.md", import.meta.url), "utf8");
  expect(Object.entries(GLOSSARY).filter(([term, meaning]) => !manual.includes(`**${term}**: ${meaning}\n`))).toEqual(
    [],
  );
});

import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { afterAll, afterEach, beforeAll, describe, expect, test } from "vitest";
import { auditPaths } from "../../audit/report.js";
import { compaction, idle, round } from "../../probes/mining/session.testkit.js";
import { pi, scratch } from "../../transcripts/logs.testkit.js";
import { auditPage } from "../audit/page.js";
import { layoutOf } from "../layout.js";
import {
  billed,
  crowdedReport,
  foldRow,
  hostileReport,
  outcome,
  reportOf,
  strategies,
  survival,
  wholeReport,
} from "../results.testkit.js";
import { renderHtml } from "./report.js";

const executablePath = (process.env.PATH ?? "")
  .split(delimiter)
  .map((folder) => join(folder, "chromium"))
  .find(existsSync);
const [PHONE, DESKTOP] = [390, 1280];

describe.skipIf(!executablePath)("in Chromium, where one is on the PATH", () => {
  const { save } = scratch();
  const trouble = [];
  let browser: import("playwright-core").Browser;
  let page: import("playwright-core").Page;

  beforeAll(async () => {
    browser = await (await import("playwright-core")).chromium.launch({ executablePath });
    page = await browser.newPage();
    page.on("request", (request) => request.isNavigationRequest() || trouble.push(`request: ${request.url()}`));
    page.on("console", (message) => trouble.push(`console: ${message.text()}`));
    page.on("pageerror", (error) => trouble.push(`error: ${error.message}`));
    page.on("dialog", (dialog) => trouble.push(`alert: ${dialog.message()}`) && dialog.dismiss());
  }, 120_000);
  afterEach(() => expect(trouble.splice(0)).toEqual([]));
  afterAll(() => browser?.close(), 120_000);

  const pageOf = (report) => renderHtml(layoutOf(report));
  async function open(html, width = DESKTOP, colorScheme: "light" | "dark" = "light") {
    await page.setViewportSize({ width, height: 800 });
    await page.emulateMedia({ colorScheme });
    await page.goto(`file://${save(html, "page.html")}`);
  }
  const eventually = (script) => expect.poll(() => page.evaluate(script), { timeout: 60_000 });

  /** Points at a mark of the first chart in `section`, and gives its tip, which must lie within the page's width. */
  async function tipAt(section, label) {
    await page.locator(`${section} canvas`).first().scrollIntoViewIfNeeded();
    const { x, y } = await page.evaluate(`{
      const canvas = document.querySelector("${section} canvas");
      const [chart, box] = [Chart.getChart(canvas), canvas.getBoundingClientRect()];
      const [mark] = chart.getDatasetMeta(chart.data.datasets.findIndex(({ label }) => label === "${label}")).data;
      ({ x: box.x + mark.x, y: box.y + mark.y });
    }`);
    await page.mouse.move(x, y);
    await page.evaluate("new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)))");
    const tip = page.locator(".tip:visible");
    const box = await tip.boundingBox();
    expect(box.x).toBeGreaterThanOrEqual(0);
    expect(box.x + box.width).toBeLessThanOrEqual(page.viewportSize().width);
    return tip.innerText();
  }
  const ticksOf = (axis) =>
    page.evaluate(`Chart.getChart(document.querySelector("canvas")).scales.${axis}.ticks.map(({ label }) => label)`);

  async function expectAllToFit() {
    await page.evaluate("for (const details of document.querySelectorAll('main details')) details.open = true");
    await eventually("[...document.querySelectorAll('canvas')].every((canvas) => Chart.getChart(canvas))").toBe(true);
    await eventually(`[document.documentElement, ...document.querySelectorAll(".frame, td, .bars")]
      .filter((box) => box.scrollWidth > box.clientWidth + 1).map((box) => box.textContent.slice(0, 60))`).toEqual([]);
  }

  test.each([
    [PHONE, "dark"],
    [DESKTOP, "light"],
  ] as const)("a priced, failing run at %i px, %s, opens on its answers and cuts nothing off", async (width, theme) => {
    await open(pageOf(crowdedReport()), width, theme);
    expect(await page.locator("main").innerText()).toMatch(
      /1 of the 29 results failed.*Needs attention.*Findings.*\$19\.55/s,
    );
    expect(await page.locator("main details[open]").count()).toBe(0);

    const tags = await page.evaluate("Chart.getChart(document.querySelector('canvas')).tags");
    const overlaps = (a, b) => a.x < b.x + b.width && b.x < a.x + a.width && Math.abs(a.y - b.y) < a.height;
    expect(tags.map((tag) => tags.filter((other) => overlaps(tag, other)).length)).toEqual(Array(12).fill(1));

    await expectAllToFit();
    const series = await page.evaluate(
      "Object.values(Chart.instances).map(({ data }) => data.datasets.map(({ borderColor }) => borderColor))",
    );
    expect(series.filter((colours) => colours.length > 10)).toHaveLength(2);
    for (const colours of series) expect(colours).toEqual([...new Set(colours)]);
  });

  test("the picture has dollars on its axis, and a point names its compactor, its share and its cost", async () => {
    const failing = billed("failing", "kkkk", { totalUsd: 0.2 }, { outcome: "failed" });
    await open(
      pageOf(reportOf(billed("cheap", "kll", { totalUsd: 1.5 }), billed("dear", "kk", { totalUsd: 4 }), failing)),
      PHONE,
    );
    const ticks = await ticksOf("x");
    expect(ticks.join(" ")).toMatch(/^\$0 (\$[\d.]+ )+no total$/);
    expect(await tipAt("#trade-offs", "cheap")).toMatch(
      /^cheap\nFacts kept: 33%, or 1 of 3 \(95% range \d+–\d+%\)\nTotal cost: \$1\.50$/,
    );
    expect(await tipAt("#trade-offs", "failing")).toContain("Total cost: no total\n2 of 2 compactions failed.");
  });

  test("a strategy that failed or missed its target is drawn and marked, and never starred", async () => {
    const rows = strategies().strategies;
    const [best] = rows;
    const failed = { ...best.fold, outcome: "failed", error: "It was cut off.", costUsd: 0.002 };
    const broken = { ...best, strategy: "broken", retention: null, outcomes: [], fold: failed };
    const large = { ...best, strategy: "large", fold: { ...best.fold, target: 100, costUsd: 0.001 } };
    await open(pageOf(reportOf(strategies({ strategies: [broken, large, ...rows] }))));
    const marks = await page.evaluate(
      "Chart.getChart(document.querySelector('canvas')).data.datasets.map(({ label, pointStyle, data }) => [label, pointStyle, data[0].tag])",
    );
    expect(marks).toEqual([
      ["large", "crossRot", "1"],
      ["broken", "crossRot", "2"],
      ["truncate", "circle", "3 ★"],
      ["single-shot", "circle", "4 ★"],
      ["parallel-stitch", "circle", "5"],
    ]);
    expect(await ticksOf("y")).toEqual(["no score", "0%", "25%", "50%", "75%", "100%"]);
    expect(await tipAt("#trade-offs", "broken")).toMatch(/no score.*\$0\.0020.*failed\. It was cut off\./s);
    expect(await page.locator("#trade-offs table").innerText()).toMatch(
      /✕ 1 large\s+The compaction missed the size limit/,
    );
  });

  test("the headline has the run's colour, and a failure names its compactor and its whole reason", async () => {
    const colour = () => page.evaluate("getComputedStyle(document.querySelector('h1')).color");
    const weak = survival([outcome("lost")], { verdict: "fail", expected: true });
    await open(pageOf(reportOf(weak)));
    expect(await page.locator("h1").innerText()).toMatch(/No test failed.*known weak spot/);
    expect(await colour()).toBe("rgb(23, 105, 47)");

    const reason = `${"The summary lost a rule. ".repeat(30)}\nThis is the end.`;
    await open(pageOf(reportOf({ ...weak, expected: false, reason })));
    expect(await colour()).toBe("rgb(179, 38, 30)");
    const attention = await page.locator("#attention").innerText();
    expect(attention).toContain("rolling on acme/large");
    expect(attention).toContain(reason);
  });

  test("a simulated report opens on its dollars, and says why it has no facts", async () => {
    const unscored = { evidence: "simulated", verdict: "inconclusive", reason: "It has no score." };
    const entries = ["sim/a", "sim/b", "sim/c"].flatMap((model, index) =>
      ["truncate", "rolling", "prune"].map((name) => ({
        ...billed(name, "u", { totalUsd: 2 + index }),
        ...unscored,
        model,
      })),
    );
    await open(pageOf(reportOf(...entries)));
    const first = await page.locator(".card").first().innerText();
    expect(first).toMatch(
      /does not know what a model remembers.*sim\/a\s+sim\/b\s+sim\/c.*\$2\.00\s+\$3\.00\s+\$4\.00/s,
    );
    expect(await page.locator("#attention .reason").allInnerTexts()).toEqual(["It has no score."]);
  });

  test("an audit shows one compaction in one place, with every re-read and the whole of a long command", async () => {
    const commands = Array.from({ length: 30 }, (_, n) => `cat notes-${n}.txt | ${"grep -v nothing | ".repeat(8)}sort`);
    const reads = commands.flatMap((command, n) =>
      round("bash", { command }, `This is the only line of note number ${n}.`),
    );
    const edit = round("edit", { path: "/r/queue.ts", oldText: "a", newText: "b" }, "ok");
    const discard = round("bash", { command: "git reset --hard" }, "ok");
    const log = [pi.header, pi.user("Go."), ...reads, ...edit, compaction("Go on."), ...discard, ...reads];
    const { report, timelines } = await auditPaths([save(log)], { losses: true, timelines: 1 });
    await open(auditPage(report, timelines), PHONE);
    const compacted = page.locator(".compaction");
    await compacted.locator("summary").first().click();
    await page.locator("#timeline a").click();
    expect(await compacted.innerText()).toMatch(
      /It cost \$0\.\d+.*discarded its uncommitted edits.*The summary cost \$.*cat notes-\d+\.txt/s,
    );
    expect((await compacted.boundingBox()).height).toBeLessThan(1200);

    await compacted.getByText("and 24 more").click();
    expect(await compacted.locator(".whole:visible").count()).toBe(29);
    await compacted.locator(".whole:visible summary").last().click();
    expect(commands).toContain(await compacted.locator(".whole pre:visible").innerText());
  });

  test("an audit draws its misses, its compactions and what each lost, and fits both widths", async () => {
    const log = [
      pi.header,
      pi.user("Deploy it."),
      ...round("read", { path: `src/${"deep/".repeat(20)}queue.ts` }, "export const retryBudget = 3;"),
      pi.user("Go on."),
      compaction("Deploy.", 4),
      ...round("bash", { command: "ship retryBudget" }, "ok"),
      ...idle(30),
      pi.turn({ write: 3_900_000 }),
    ];
    const paths = [save(log, `${"long_name_".repeat(12)}.jsonl`), "queue-migration"];
    const { report, timelines } = await auditPaths(paths, { losses: true, whatIf: true, timelines: 2 });
    for (const [width, theme] of [
      [PHONE, "light"],
      [DESKTOP, "dark"],
    ] as const) {
      await open(auditPage(report, timelines), width, theme);
      expect(await page.locator("main").innerText()).toMatch(
        /\$19\.\d\d.*What to change.*read \d+ tokens of old text again.*Timeline/s,
      );
      expect(await page.evaluate("Chart.getChart(document.querySelector('#timeline canvas')).tags.length")).toBe(1);
      const { lostUsd } = report.files[0].cacheMisses.at(-1);
      expect(await tipAt("#timeline", "Unexplained miss")).toContain(
        `The log does not show its cause.\n10,100 tokens were paid for again, which cost $${lostUsd.toFixed(4)}.`,
      );
      await expectAllToFit();
      expect(await page.locator("main").innerText()).toMatch(/^[^`]*Unexplained miss[^`]*$/);
    }
  });

  test("charts follow the theme, a link opens its section, and a word its definition", async () => {
    await open(pageOf(wholeReport()));
    const firstColour = "Chart.getChart(document.querySelector('canvas')).data.datasets[0].borderColor";
    expect(await page.evaluate(firstColour)).toBe("#0072b2");
    await page.emulateMedia({ colorScheme: "dark" });
    await eventually(firstColour).toBe("#56b4e9");

    await page.locator("#findings a").first().click();
    await page
      .locator("#scenario-0 .term", { hasText: /^context$/i })
      .first()
      .click();
    expect(await page.locator(":popover-open").innerText()).toMatch(/^context: \w/);
  });

  test("the keyboard leads from a lost fact to what to change, and to the diff where it died", async () => {
    await open(pageOf(reportOf(survival([outcome("lost")]))));
    const focused = () => page.evaluate("document.activeElement.title");
    for (let tabs = 0; tabs < 10 && !(await focused()); tabs++) await page.keyboard.press("Tab");
    await page.keyboard.press("Enter");

    const fact = page.locator("dialog[open] article");
    expect(await fact.innerText()).toMatch(
      /lost: dropped at compaction 2.*Change the prompt.*leave ledger.ts alone.*main.ts/s,
    );
    expect(await fact.locator("del:visible").innerText()).toBe("-Never touch ledger.ts.");

    await page.keyboard.press("Escape");
    expect(await page.locator("dialog[open]").count()).toBe(0);
    expect(await focused()).toContain("rolling");
  });

  test("a dialog shows no change at a failed fold, scrolls by key and wheel, and closes on a click outside but not on a drag", async () => {
    const lost = [2, 3, 2, 2].map((fold, n) =>
      outcome("lost", { probe: `p${n}`, fold: 3, death: { cause: "unused", fold } }),
    );
    const [arm] = survival(lost).arms;
    const folds = [foldRow(1), foldRow(2, { outcome: "failed", summary: "", error: "Cut off." }), foldRow(3)];
    await open(pageOf(reportOf(survival([], { arms: [{ ...arm, trials: [{ trial: 1, folds }] }] }))), PHONE);
    await page.locator("[data-opens]").first().click();

    const [atFailure, afterFailure] = await page.locator("dialog[open] article").all();
    expect(await atFailure.innerText()).toMatch(
      /not to blame.*no effect \(Cut off.\)\. The summary did not change.*Never touch/s,
    );
    expect(await atFailure.locator("ins, del").count()).toBe(0);
    expect(await afterFailure.locator("ins, del").allInnerTexts()).toEqual([
      "-Never touch ledger.ts.",
      "+The tests pass.",
    ]);

    const before = await page.evaluate("scrollY");
    await page.keyboard.press("PageDown");
    await eventually("document.querySelector('dialog[open] .body').scrollTop").toBeGreaterThan(100);
    for (const [x, y] of [
      [3, 3],
      [200, 300],
    ]) {
      await page.mouse.move(x, y);
      await page.mouse.wheel(0, 5000);
    }
    await eventually("document.querySelector('dialog[open] .body').scrollTop").toBeGreaterThan(300);
    expect(await page.evaluate("scrollY")).toBe(before);
    expect((await page.locator("dialog[open] form button").boundingBox()).y).toBeGreaterThan(0);

    await page.locator("dialog[open] h3").click();
    await page.mouse.move(200, 400);
    await page.mouse.down();
    await page.mouse.move(3, 400);
    await page.mouse.up();
    expect(await page.locator("dialog[open]").count()).toBe(1);
    await page.mouse.click(3, 3);
    expect(await page.locator("dialog[open]").count()).toBe(0);
  });

  test("hostile text is text", async () => {
    await open(pageOf(hostileReport()), PHONE);
    await expectAllToFit();
    await page.locator("[data-opens]").first().click();
    const text = '</script><script>alert(1)</script><img src="x" onerror="alert(2)"> a|b \\x1b[2J';
    expect(await page.locator("dialog[open] dd").first().innerText()).toContain(text);
    expect(await page.locator("dialog[open] pre").innerText()).toContain(text);
    expect(await page.locator("img").count()).toBe(0);
  });
});

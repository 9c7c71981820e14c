import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { afterAll, afterEach, beforeAll, describe, expect, test } from "vitest";
import { auditPaths } from "../../audit/report.js";
import { compaction, idle, round } from "../../probes/mining/session.testkit.js";
import { pi, scratch } from "../../transcripts/logs.testkit.js";
import { auditPage } from "../audit/page.js";
import { layoutOf } from "../layout.js";
import { crowdedReport, foldRow, hostileReport, outcome, reportOf, survival, wholeReport } from "../results.testkit.js";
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
        /Findings.*\$19\.\d\d.*What to change.*Timeline.*read 0 tokens of old text again/s,
      );
      expect(await page.evaluate("Chart.getChart(document.querySelector('#timeline canvas')).tags.length")).toBe(1);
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
    for (const word of ["compaction", "context", "trial"]) {
      await page
        .locator(".term:visible", { hasText: new RegExp(`^${word}$`) })
        .first()
        .click();
      expect(await page.locator(":popover-open").innerText()).toMatch(new RegExp(`^${word}: \\w`));
      await page.keyboard.press("Escape");
    }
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
    expect(await focused()).toContain("rolling, incremental");
  });

  test("a dialog shows no change at a failed fold, keeps its button in view and the page still, and closes from outside", async () => {
    const lost = [2, 3, 2, 2].map((fold, n) =>
      outcome("lost", { probe: `p${n}`, fold: 3, death: { cause: "unused", fold } }),
    );
    const [arm] = survival(lost).arms;
    const folds = [foldRow(1), foldRow(2, { outcome: "failed", summary: "", error: "Cut off." }), foldRow(3)];
    await open(pageOf(reportOf(survival([], { arms: [{ ...arm, trials: [{ trial: 1, folds }] }] }))), PHONE);
    await page.locator("[data-opens]").first().click();

    const [atFailure, afterFailure] = await page.locator("dialog[open] article").all();
    expect(await atFailure.innerText()).toMatch(
      /Change the reader.*no effect \(Cut off.\)\. The summary did not change.*Never touch/s,
    );
    expect(await atFailure.locator("ins, del").count()).toBe(0);
    expect(await afterFailure.locator("ins, del").allInnerTexts()).toEqual([
      "-Never touch ledger.ts.",
      "+The tests pass.",
    ]);

    const before = await page.evaluate("scrollY");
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

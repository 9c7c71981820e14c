import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { hostileReport, wholeReport } from "../results.testkit.js";
import { writeReport } from "../write.js";

const executablePath = (process.env.PATH ?? "")
  .split(delimiter)
  .map((folder) => join(folder, "chromium"))
  .find(existsSync);

describe.skipIf(!executablePath)("the report in Chromium, where one is on the PATH", () => {
  let browser: import("playwright-core").Browser;
  let dir: string;

  beforeAll(async () => {
    dir = mkdtempSync(join(tmpdir(), "foldcheck-page-"));
    browser = await (await import("playwright-core")).chromium.launch({ executablePath });
  }, 60_000);

  afterAll(async () => {
    await browser?.close();
    rmSync(dir, { recursive: true });
  });

  async function open(report) {
    await writeReport(report, { dir });
    const url = pathToFileURL(join(dir, "report.html")).href;
    const page = await browser.newPage();
    const trouble = [];
    page.on("request", (request) => request.url() !== url && trouble.push(`request: ${request.url()}`));
    page.on("console", (message) => trouble.push(`console: ${message.text()}`));
    page.on("pageerror", (error) => trouble.push(`error: ${error.message}`));
    page.on("dialog", (dialog) => trouble.push(`alert: ${dialog.message()}`) && dialog.dismiss());
    await page.goto(url);
    return { page, trouble };
  }

  test("draws every chart in light and dark, with no request and no error", async () => {
    const { page, trouble } = await open(wholeReport());
    const colours = () =>
      page.evaluate("Object.values(Chart.instances).map((chart) => chart.data.datasets[0].backgroundColor)");
    expect(await page.locator("canvas").count()).toBe(9);
    expect(await colours()).toEqual(Array(9).fill("#0072b2"));
    await page.emulateMedia({ colorScheme: "dark" });
    await expect.poll(colours, { timeout: 20_000 }).toEqual(Array(9).fill("#56b4e9"));
    expect(trouble).toEqual([]);
  });

  test("drills by keyboard from a lost fact to the summary diff where it died", async () => {
    const { page, trouble } = await open(wholeReport());
    const focused = () => page.evaluate("document.activeElement.title");
    for (let tabs = 0; tabs < 50 && !(await focused()); tabs++) await page.keyboard.press("Tab");
    await page.keyboard.press("Enter");

    const fact = page.locator("dialog[open] article").first();
    expect(await fact.innerText()).toMatch(/lost: dropped at fold 2.*leave ledger.ts alone.*Which file.*main.ts/s);
    expect(await fact.locator("del").innerText()).toBe("-Never touch ledger.ts.");
    expect(await fact.locator("del").isVisible()).toBe(true);

    await page.keyboard.press("Escape");
    expect(await page.locator("dialog[open]").count()).toBe(0);
    expect(await focused()).toContain("user-constraint after fold 2");
    expect(trouble).toEqual([]);
  });

  test("shows hostile text as text", async () => {
    const { page, trouble } = await open(hostileReport());
    await page.locator("[data-opens]").first().click();
    const text = '</script><script>alert(1)</script><img src="x" onerror="alert(2)"> a|b \\x1b[2J';
    expect(await page.locator("dialog[open] dd").first().innerText()).toContain(text);
    expect(await page.locator("dialog[open] pre").innerText()).toContain(text);
    expect(await page.locator("img").count()).toBe(0);
    expect(trouble).toEqual([]);
  });
});

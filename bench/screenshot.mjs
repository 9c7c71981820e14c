// Redraws docs/report.png from the page of the last run. It needs Chromium: `npm start && node bench/screenshot.mjs`.
import { existsSync } from "node:fs";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const fromRoot = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));
const [source = fromRoot("reports/report.html"), target = fromRoot("docs/report.png")] = process.argv.slice(2);
if (!existsSync(source)) throw new Error(`${source} is missing. Run npm start first.`);

const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium" });
try {
  const page = await browser.newPage({ viewport: { width: 1240, height: 800 }, colorScheme: "light" });
  await page.goto(pathToFileURL(source).href);
  // To fit a screen, the picture keeps only the first question, and ends after that question's chart.
  await page.addStyleTag({
    content: "#findings > h3:nth-of-type(2), #findings > h3:nth-of-type(2) ~ * { display: none; }",
  });
  const { y, height } = await page.locator("#findings, #trade-offs > .charts:first-of-type").last().boundingBox();
  await page.screenshot({ path: target, fullPage: true, clip: { x: 0, y: 0, width: 1225, height: y + height + 8 } });
  console.log(`Wrote ${target}`);
} finally {
  await browser.close();
}

import { mkdtemp, rm } from "node:fs/promises";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import type { Vitest } from "vitest/node";
import { readJson } from "../files.js";
import { ESTIMATE_FILE, ESTIMATING, type Estimate, neededUsd, totalUsd } from "../run/estimate.js";
import { formatUsd } from "../text/format.js";

/** Set for the dry run that a live run starts. */
export const FOR_LIVE_RUN = "FOLDCHECK_FOR_LIVE_RUN";

const SMALLER: Record<string, string>[] = [
  { SCALE: "medium" },
  { SCALE: "small" },
  { SCALE: "small", TRIALS: "1", GENS: "2" },
];
/** Room for replies that are longer than the simulator's. */
const HEADROOM = 1.2;

/** Runs the same tests as a dry run, in a process of its own. Gives nothing if that run leaves no estimate. */
async function dryRun(
  { config, vite }: Vitest,
  files: readonly string[],
  variables: Record<string, string>,
): Promise<Estimate | undefined> {
  const { execa } = await import("execa");
  const vitest = join(dirname(createRequire(import.meta.url).resolve("vitest/package.json")), "vitest.mjs");
  const selection = [
    ...files,
    ...config.project.map((name) => `--project=${name}`),
    ...(vite.config.configFile ? ["--config", vite.config.configFile] : []),
    ...(config.testNamePattern ? ["-t", config.testNamePattern.source] : []),
  ];
  const folder = await mkdtemp(join(tmpdir(), "foldcheck-"));
  try {
    const env = { ...variables, DRY_RUN: "1", REPORT_DIR: folder, [FOR_LIVE_RUN]: "1" };
    const run = execa(process.execPath, [vitest, "run", "--reporter=dot", ...selection], {
      cwd: config.root,
      env,
      reject: false,
      stdio: ["ignore", "ignore", "pipe"],
      buffer: false,
    });
    for await (const line of run.iterable({ from: "stderr" }))
      if (line.startsWith(ESTIMATING)) process.stderr.write(`${line}\n`);
    await run;
    return readJson(join(folder, ESTIMATE_FILE), "") as Estimate;
  } catch {
    return undefined;
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** Why a live run of `files` may not start, with settings that would fit. It prints the dry run's warnings. */
export async function refusalOf(
  vitest: Vitest,
  files: readonly string[],
  budgetUsd: number,
): Promise<string | undefined> {
  const estimate = await dryRun(vitest, files, {});
  if (!estimate)
    return "The cost of this run could not be estimated, so nothing was sent. Run it with DRY_RUN=1 to see why.";
  for (const warning of estimate.warnings) process.stderr.write(`${warning}\n`);
  const [usd, needed] = [totalUsd(estimate), neededUsd(estimate)];
  if (needed <= budgetUsd) return undefined;
  const reserve =
    usd <= budgetUsd ? `, and a call reserves ${formatUsd(needed - usd)} for thinking. Together that is` : ",";
  const cures = [`BUDGET_USD=${Math.ceil(needed * HEADROOM)}`];
  for (const variables of SMALLER) {
    const smaller = await dryRun(vitest, files, variables);
    if (!smaller || neededUsd(smaller) > budgetUsd) continue;
    const settings = Object.entries(variables).map((entry) => entry.join("="));
    cures.unshift(`${settings.join(" ")} (about ${formatUsd(totalUsd(smaller))})`);
    break;
  }
  return `This run is estimated at ${formatUsd(usd)}${reserve} above BUDGET_USD=${budgetUsd}, so nothing was sent. It fits with ${cures.join(", or with ")}. DRY_RUN=1 shows the estimate for each scenario.`;
}

import { mkdtemp, rm } from "node:fs/promises";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { readJson } from "../files.js";
import { SCALES } from "../models/lab.js";
import { isSimulated } from "../models/resolve.js";
import { addSpend } from "../models/spend.js";
import { promptTokens } from "../models/usage.js";
import { groupBy } from "../report/group.js";
import type { Entry } from "../report/schema.js";
import { formatTokens, formatUsd, terminalTable } from "../report/text.js";

export const ESTIMATE_FILE = "estimate.json";

interface EstimateRow {
  model: string;
  scenario: string;
  calls: number;
  inputTokens: number;
  outputTokens: number;
  costUsd: number | null;
}

export interface Estimate {
  version: 1;
  rows: EstimateRow[];
}

/** What a dry run's tests would have sent to real models. */
export function estimateOf(entries: readonly Entry[]): Estimate {
  const spending = entries.filter(({ model, spend }) => spend && !isSimulated(model));
  const groups = [...groupBy(spending, ({ model, scenario }) => `${model} ${scenario}`)].sort(([a], [b]) =>
    a < b ? -1 : 1,
  );
  const rows = groups.map(([, group]) => {
    const { calls, usage, costUsd } = addSpend(group.flatMap(({ spend }) => spend ?? []));
    return {
      model: group[0].model,
      scenario: group[0].scenario,
      calls,
      inputTokens: promptTokens(usage),
      outputTokens: usage.output,
      costUsd,
    };
  });
  return { version: 1, rows };
}

function total(rows: readonly EstimateRow[], value: (row: EstimateRow) => number): number {
  return rows.reduce((sum, row) => sum + value(row), 0);
}

function totalUsd({ rows }: Estimate): number {
  return total(rows, (row) => row.costUsd ?? 0);
}

export function renderEstimate(estimate: Estimate): string {
  const { rows } = estimate;
  const titles = ["model", "scenario", "calls", "input tokens", "output tokens", "cost"];
  const table = terminalTable({
    columns: titles.map((title, index) => ({ title, align: index > 1 ? "right" : "left" })),
    rows: rows.map((row) => [
      row.model,
      row.scenario,
      ...[row.calls, row.inputTokens, row.outputTokens].map(formatTokens),
      formatUsd(row.costUsd),
    ]),
  });
  const unpriced = rows.filter(({ costUsd }) => costUsd === null).length;
  const cost =
    unpriced > 0 && unpriced === rows.length
      ? "an unknown cost"
      : `${formatUsd(totalUsd(estimate))}${unpriced > 0 ? " plus the unknown costs" : ""}`;
  const tokens = formatTokens(total(rows, (row) => row.inputTokens + row.outputTokens));
  return [
    "Dry run: nothing was sent. Evidence: simulated.",
    table,
    `Estimate: ${formatTokens(total(rows, (row) => row.calls))} calls, ${tokens} tokens, ${cost}.`,
    "It assumes that every cache hit comes, that summaries fill half their budget and that reasoning is brief.\n",
  ].join("\n");
}

export interface PlannedRun {
  root: string;
  /** What picks the same tests again. */
  vitestArguments: string[];
}

/** Runs the same tests as a dry run, in a process of its own. Gives nothing if that run breaks. */
async function dryRun(
  { root, vitestArguments }: PlannedRun,
  variables: Record<string, string>,
): Promise<Estimate | undefined> {
  const vitest = join(dirname(createRequire(import.meta.url).resolve("vitest/package.json")), "vitest.mjs");
  const folder = await mkdtemp(join(tmpdir(), "foldcheck-"));
  try {
    const env = { ...variables, DRY_RUN: "1", REPORT_DIR: folder };
    await execa(process.execPath, [vitest, "run", "--reporter=dot", ...vitestArguments], {
      cwd: root,
      env,
      reject: false,
      stdio: "ignore",
    });
    return readJson(join(folder, ESTIMATE_FILE), "") as Estimate;
  } catch {
    return undefined;
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** Why the run may not start, with settings that would fit. Each call is still checked against the budget when it does. */
export async function refusalOf(run: PlannedRun, budgetUsd: number): Promise<string | undefined> {
  const estimate = await dryRun(run, {});
  if (!estimate || totalUsd(estimate) <= budgetUsd) return undefined;
  const usd = totalUsd(estimate);
  const cures = [`BUDGET_USD=${Math.ceil(usd * 1.2)}`];
  const smaller = [
    ...SCALES.slice(0, -1)
      .reverse()
      .map((SCALE) => ({ SCALE })),
    { SCALE: "small", TRIALS: "1", GENS: "2" },
  ];
  for (const variables of smaller) {
    const cheaper = await dryRun(run, variables);
    if (!cheaper || totalUsd(cheaper) > budgetUsd) continue;
    cures.unshift(
      `${Object.entries(variables)
        .map((entry) => entry.join("="))
        .join(" ")} (about ${formatUsd(totalUsd(cheaper))})`,
    );
    break;
  }
  return `This run is estimated at ${formatUsd(usd)}, above BUDGET_USD=${budgetUsd}, so nothing was sent. It fits with ${cures.join(", or with ")}. DRY_RUN=1 shows the estimate for each scenario.`;
}

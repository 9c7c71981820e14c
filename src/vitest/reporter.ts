import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import type { Reporter, TestModule, TestProject, TestSpecification, Vitest } from "vitest/node";
import { messageOf } from "../errors.js";
import { writeWhole } from "../files.js";
import { ledgerTotal } from "../models/budget.js";
import { type Entry, REPORT_VERSION, type Report } from "../report/schema.js";
import { renderTerminal } from "../report/terminal.js";
import { formatUsd } from "../report/text.js";
import { writeReport } from "../report/write.js";
import { ledgerPath, PROVIDED, type Provided, runFolder, type TestMeta } from "./channel.js";
import { ESTIMATE_FILE, estimateOf, refusalOf, renderEstimate } from "./estimate.js";
import { evalName, FIXTURES, fromRoot, jsonFilesIn } from "./paths.js";
import { type Mode, modeOf } from "./settings/mode.js";
import { runSchema } from "./settings/run.js";
import { readVariables, type Variables } from "./settings/variables.js";
import { isFixture } from "./stored-fixtures.js";

const MACHINE_REPORTERS = ["json", "junit", "tap", "tap-flat"];

function providedTo(project: TestProject): Provided | undefined {
  return (project.getProvidedContext() as Record<string, Provided | undefined>)[PROVIDED];
}

/** Writes the reports and prints their tables. Before a live run, it checks the estimate against the budget. */
export class FoldcheckReporter implements Reporter {
  #vitest!: Vitest;
  #variables: Variables = {};
  #mode!: Mode;

  onInit(vitest: Vitest): void {
    this.#vitest = vitest;
    this.#variables = readVariables(vitest.config.root);
    this.#mode = modeOf(this.#variables, vitest.config.root);
  }

  async onTestRunStart(specifications: readonly TestSpecification[]): Promise<void> {
    const { config, vite } = this.#vitest;
    const evals = specifications.filter(({ project }) => providedTo(project));
    const settings = runSchema.safeParse(this.#variables).data;
    if (!this.#mode.live || this.#mode.resume || config.mergeReports || evals.length === 0 || !settings) return;
    const projects = [...new Set(evals.map(({ project }) => project))];
    const pricesAdded = projects.some((project) => JSON.stringify(providedTo(project)?.config).includes('"prices"'));
    const free =
      !pricesAdded && !this.#variables.SUMMARY_MODEL && settings.MODELS?.every((model) => /^(sim|local)\//.test(model));
    const vitestArguments = [
      ...new Set(evals.map(({ moduleId }) => moduleId)),
      ...config.project.map((name) => `--project=${name}`),
      ...(vite.config.configFile ? ["--config", vite.config.configFile] : []),
      ...(config.testNamePattern ? ["-t", config.testNamePattern.source] : []),
    ];
    if (!free) process.stderr.write("Estimating the cost on the simulator…\n");
    const refusal = free ? undefined : await refusalOf({ root: config.root, vitestArguments }, settings.BUDGET_USD);
    if (refusal)
      for (const project of projects) project.provide(PROVIDED as never, { ...providedTo(project), refusal } as never);
    else await rm(runFolder(this.#mode.stateDir, config.shard), { recursive: true, force: true });
  }

  async onTestRunEnd(modules: readonly TestModule[]): Promise<void> {
    const evals = modules.filter(({ project }) => providedTo(project));
    const metas = evals.flatMap((module) =>
      [...module.children.allTests()].flatMap((test) => (test.meta() as { foldcheck?: TestMeta }).foldcheck ?? []),
    );
    const results = [
      ...metas.flatMap(({ entries }) => entries),
      ...evals.flatMap((module) => this.#unreported(module)),
    ];
    if (results.length === 0) return;
    const { reportDir: dir, dryRun } = this.#mode;
    if (dryRun) {
      const estimate = estimateOf(results);
      await writeWhole(join(dir, ESTIMATE_FILE), `${JSON.stringify(estimate, null, 2)}\n`);
      if (estimate.rows.length > 0 || results.every(({ verdict }) => verdict !== "error"))
        this.#print(renderEstimate(estimate));
      return;
    }
    const notes = [
      ...new Set([...metas.flatMap((meta) => meta.notes), ...this.#unusedFixtures(evals, metas), ...this.#spending()]),
    ];
    const report: Report = { version: REPORT_VERSION, results, notes };
    try {
      await writeReport(report, { dir, stepSummaryPath: this.#variables.GITHUB_STEP_SUMMARY });
      this.#print(`${renderTerminal(report)}Reports: ${fromRoot(process.cwd(), dir)}/report.{html,md,json}\n`);
    } catch (error) {
      this.#print(`${renderTerminal(report)}${messageOf(error)}\n`);
      process.exitCode = 1;
    }
  }

  /** A file that did not load, or a test that timed out, must not leave a report that is all green. */
  #unreported(module: TestModule): Entry[] {
    const file = fromRoot(this.#vitest.config.root, module.moduleId);
    const silent = [...module.children.allTests("failed")].filter((test) => !("foldcheck" in test.meta()));
    const failures = [
      ...module.errors().map(({ message }) => ({ test: file, reason: message })),
      ...silent.map((test) => ({ test: test.name, reason: test.result().errors?.[0]?.message ?? "The test failed." })),
    ];
    const evidence = this.#mode.live ? "live" : "recorded";
    return failures.map((failure) => ({
      scenario: evalName(file),
      model: "none",
      evidence,
      verdict: "error",
      expected: false,
      file,
      ...failure,
    }));
  }

  /** Only a run that left no test of a file out can tell that one of its fixtures is unused. */
  #unusedFixtures(modules: readonly TestModule[], metas: readonly TestMeta[]): string[] {
    const { root, testNamePattern, shard } = this.#vitest.config;
    const narrowed =
      ["MODELS", "COMPACTORS", "TRANSCRIPT"].some((name) => this.#variables[name]) ||
      modules.some(({ project }) => providedTo(project)?.model);
    if (this.#mode.live || testNamePattern || shard || narrowed || modules.some((module) => !module.ok())) return [];
    const used = new Set(metas.map(({ fixture }) => fixture));
    const ran = new Set(modules.map(({ moduleId }) => evalName(fromRoot(root, moduleId))));
    const hasEval = (name: string): boolean =>
      ["evals", "."].some((folder) =>
        ["ts", "mts", "js", "mjs"].some((ending) => existsSync(join(root, folder, `${name}.eval.${ending}`))),
      );
    return jsonFilesIn(root, FIXTURES)
      .filter((path) => {
        const name = path.split("/").slice(1, -2).join("/");
        return !used.has(path) && (ran.has(name) || !hasEval(name)) && isFixture(root, path);
      })
      .map((path) => `Unused fixture: ${path}. No test replays it.`);
  }

  #spending(): string[] {
    const { shard, mergeReports } = this.#vitest.config;
    const spent = this.#mode.live && !mergeReports ? ledgerTotal(ledgerPath(this.#mode.stateDir, shard)) : 0;
    return spent > 0
      ? [
          `Counted against the budget: ${formatUsd(spent)}, with preflight requests, lost replies and any run that this one resumed.`,
        ]
      : [];
  }

  /** Standard output may belong to a reporter whose output a program reads. */
  #print(text: string): void {
    const { reporters, outputFile } = this.#vitest.config;
    const taken =
      !outputFile && reporters.some((reporter) => Array.isArray(reporter) && MACHINE_REPORTERS.includes(reporter[0]));
    this.#vitest.logger[taken ? "error" : "log"](`\n${text}`);
  }
}

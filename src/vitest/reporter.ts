import { join } from "node:path";
import type { Reporter, TestModule, TestProject, TestSpecification, Vitest } from "vitest/node";
import { messageOf } from "../errors.js";
import { writeWhole } from "../files.js";
import type { ModelConfig } from "../models/config.js";
import { isSimulated, resolveProfile } from "../models/resolve.js";
import { layoutOf, NONE_FAILED } from "../report/layout.js";
import { renderTerminal } from "../report/terminal.js";
import { writeReport } from "../report/write.js";
import { type Entry, REPORT_VERSION, type Report } from "../results/schema.js";
import { PROVIDED, type Provided, type TestMeta } from "../run/channel.js";
import { ESTIMATE_FILE, estimateOf, renderEstimate } from "../run/estimate.js";
import { evalName, fromRoot } from "../run/paths.js";
import { ledgerState, runFolder, spendingOf } from "../run/run-folder.js";
import { lockRun, unlockRun } from "../run/run-lock.js";
import { experimentSchema } from "../run/settings/experiment.js";
import { type Mode, modeOf } from "../run/settings/mode.js";
import { runSchema } from "../run/settings/run.js";
import { readVariables, type Variables } from "../run/settings/variables.js";
import { unusedFixtures } from "../run/stored-fixtures.js";
import { withoutSecrets } from "../secrets/mask.js";
import { FOR_LIVE_RUN, refusalOf } from "./budget-gate.js";
import { endWithParent } from "./end-with-parent.js";

const VITEST_SLOW_MS = 300;
const SLOW_EVAL_MS = 60_000;
const FAILED_ELSEWHERE = "Vitest reports a failed test above, though no result here failed.";
const MACHINE_REPORTERS = ["json", "junit", "tap", "tap-flat"];

function providedTo(project: TestProject): Provided | undefined {
  return (project.getProvidedContext() as Record<string, Provided | undefined>)[PROVIDED];
}

function isFree(model: string, config: ModelConfig | undefined): boolean {
  if (isSimulated(model)) return true;
  // A pattern or a mistyped name is left to the dry run, which expands or names it.
  return /^local\/[^*@]+(@(chat|messages|responses))?$/.test(model) && resolveProfile(model, config).prices === null;
}

/** Writes the reports and prints their findings. Before a live run, it checks the estimate against the budget. */
export class FoldcheckReporter implements Reporter {
  #vitest!: Vitest;
  #variables: Variables = {};
  #mode!: Mode;
  #lockedFolder: string | undefined;

  onInit(vitest: Vitest): void {
    this.#vitest = vitest;
    this.#variables = readVariables(vitest.config.root);
    this.#mode = modeOf(this.#variables, vitest.config.root);
    if (this.#variables[FOR_LIVE_RUN]) endWithParent();
  }

  async onTestRunStart(specifications: readonly TestSpecification[]): Promise<void> {
    const evals = specifications.filter(({ project }) => providedTo(project));
    // Nearly every eval is slow by Vitest's default, and a line for each would bury the findings.
    const { config } = this.#vitest;
    if (evals.length === specifications.length && config.slowTestThreshold === VITEST_SLOW_MS)
      config.slowTestThreshold = SLOW_EVAL_MS;
    const projects = [...new Set(evals.map(({ project }) => project))];
    const provided = projects[0] && providedTo(projects[0]);
    if (!this.#mode.live || this.#vitest.config.mergeReports || !provided) return;
    const refuse = (refusal: string | undefined): void => {
      for (const project of projects) project.provide(PROVIDED as never, { ...providedTo(project), refusal } as never);
    };
    const folder = runFolder(this.#mode, provided);
    const taken = lockRun(folder);
    if (taken) return refuse(taken);
    this.#lockedFolder = folder;
    const settings = runSchema.safeParse(this.#variables).data;
    if (this.#mode.resume || !settings) return;
    const models = [...(settings.MODELS ?? ["all"]), this.#variables.SUMMARY_MODEL ?? []].flat();
    if (projects.every((project) => models.every((model) => isFree(model, providedTo(project)?.config)))) return;
    process.stderr.write("Estimating the cost on the simulator…\n");
    const refusal = await refusalOf(
      this.#vitest,
      [...new Set(evals.map(({ moduleId }) => moduleId))],
      settings.BUDGET_USD,
    );
    refuse(refusal);
  }

  async onTestRunEnd(modules: readonly TestModule[]): Promise<void> {
    try {
      await this.#report(modules);
    } finally {
      if (this.#lockedFolder) unlockRun(this.#lockedFolder);
    }
  }

  async #report(modules: readonly TestModule[]): Promise<void> {
    const evals = modules.filter(({ project }) => providedTo(project));
    const metas = evals.flatMap((module) =>
      [...module.children.allTests()].flatMap((test) => (test.meta() as { foldcheck?: TestMeta }).foldcheck ?? []),
    );
    const results = [
      ...metas.flatMap(({ entries }) => entries),
      ...withoutSecrets(evals.flatMap((module) => this.#unreported(module))),
    ];
    if (results.length === 0) return;
    const { reportDir: dir, dryRun, quoteLogs } = this.#mode;
    if (dryRun) {
      const reasoning = experimentSchema.safeParse(this.#variables).data?.REASONING;
      const estimate = estimateOf(results, { config: evals[0] && providedTo(evals[0].project)?.config, reasoning });
      await writeWhole(join(dir, ESTIMATE_FILE), `${JSON.stringify(estimate, null, 2)}\n`);
      if (estimate.rows.length > 0 || results.every(({ verdict }) => verdict !== "error"))
        this.#print(renderEstimate(estimate));
      return;
    }
    const notes = [...new Set([...metas.flatMap((meta) => meta.notes), ...this.#unusedFixtures(evals, metas)])];
    const report: Report = { version: REPORT_VERSION, results, notes, spending: this.#spending(evals, metas) };
    const tables = this.#mode.tables ?? new Set(results.map(({ file }) => file)).size === 1;
    try {
      const layout = await writeReport(report, {
        dir,
        stepSummaryPath: this.#variables.GITHUB_STEP_SUMMARY,
        quoteLogs,
      });
      const more = tables ? "" : " TABLES=1 prints every table.";
      const page = fromRoot(process.cwd(), join(dir, "report.html"));
      // STRICT=1 fails an inconclusive test, and the run may hold tests that are no evals.
      const failedElsewhere = layout.verdict !== "fail" && modules.some((module) => !module.ok());
      const headline = failedElsewhere ? layout.headline.replace(NONE_FAILED, FAILED_ELSEWHERE) : layout.headline;
      this.#print(
        `${renderTerminal({ ...layout, headline }, { tables })}Open ${page} for the details. report.md and report.json are beside it.${more}\n`,
      );
    } catch (error) {
      this.#print(`${renderTerminal(layoutOf(report), { tables: true })}${messageOf(error)}\n`);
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
    const retired = modules[0] && providedTo(modules[0].project)?.retired;
    return unusedFixtures(root, ran, used, retired).map((path) => `Unused fixture: ${path}. No test replays it.`);
  }

  /** Merged shards have only what their tests saw. A run that has its ledger also sees the calls that ended later. */
  #spending([module]: readonly TestModule[], metas: readonly TestMeta[]): Report["spending"] {
    const provided = module && !this.#vitest.config.mergeReports && providedTo(module.project);
    const own = provided ? ledgerState(this.#mode, provided) : undefined;
    return spendingOf([...metas.map(({ ledger }) => ledger), own].flatMap((state) => state ?? []));
  }

  /** Standard output may belong to a reporter whose output a program reads. */
  #print(text: string): void {
    const { reporters, outputFile } = this.#vitest.config;
    const taken =
      !outputFile && reporters.some((reporter) => Array.isArray(reporter) && MACHINE_REPORTERS.includes(reporter[0]));
    this.#vitest.logger[taken ? "error" : "log"](`\n${text}`);
  }
}

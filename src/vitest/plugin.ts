import { randomUUID } from "node:crypto";
import { basename, resolve } from "node:path";
import type { Plugin, TestProjectInlineConfiguration } from "vitest/config";
import type { Vitest } from "vitest/node";
import { z } from "zod";
import { parseInput } from "../errors.js";
import { GENERATOR_VERSIONS } from "../generators/generators.js";
import { type ModelConfig, modelConfigSchema } from "../models/config.js";
import { SIMULATED_MODELS } from "../models/resolve.js";
import { PROVIDED, type Provided } from "../run/channel.js";
import { fromRoot } from "../run/paths.js";
import { modeOf } from "../run/settings/mode.js";
import { readVariables } from "../run/settings/variables.js";
import { FoldcheckReporter } from "./reporter.js";
import { makeShardsAgree } from "./shards.js";

export interface FoldcheckOptions extends ModelConfig {
  /** The eval files. Default every `*.eval.ts`. */
  include?: string[];
  /** One Vitest project for each of these models, so that `--shard` can split them. `MODELS` overrides it. */
  matrix?: string[];
  /** Models whose fixtures replay only when `MODELS` names them. */
  retired?: string[];
  /** The simulated providers that `simulate` runs offline. Default all three. `MODELS` can name the others. */
  simulators?: string[];
  /** The version of the made-up conversations, their sizes and their scoring. `GENERATOR` overrides it. */
  generator?: number;
}

const PROJECT = "evals";
const OFFLINE_TIMEOUT_MS = 300_000;

function isLive(root: string): boolean {
  return modeOf(readVariables(root), root).live;
}

/** It extends the root configuration, whose aliases and plugins the code under test may need. */
function evalsProject(
  name: string,
  include: string[],
  live: boolean,
  setUp: (vitest: Vitest) => void,
): TestProjectInlineConfiguration {
  const test = {
    name,
    include,
    exclude: ["**/node_modules/**", "**/dist/**"],
    environment: "node",
    pool: "forks",
    // Loading the SDKs and the tokeniser anew for each file would take longer than the evals.
    isolate: false,
    testTimeout: OFFLINE_TIMEOUT_MS,
    sequence: { groupOrder: 100 },
    // Live, one worker holds every provider's bound on concurrent calls.
    ...(live && { maxWorkers: 1, maxConcurrency: 1000 }),
  };
  const plugin: Plugin = {
    name: "foldcheck:evals",
    enforce: "pre",
    // `extends` alone would add the root's test files and set-up files to these.
    config: {
      order: "pre",
      handler(config) {
        const { alias, deps, server, env } = config.test ?? {};
        config.test = { alias, deps, server, env, ...test };
      },
    },
    configureVitest: ({ vitest }) => setUp(vitest),
  };
  return { extends: true, test, plugins: [plugin] };
}

function provideTo(vitest: Vitest, options: Pick<Provided, "config" | "retired" | "simulators" | "generator">): void {
  const { root, shard, snapshotOptions, reporters } = vitest.config;
  const { configFile } = vitest.vite.config;
  const foundAnyway = !configFile || /^vite(st)?\.config\./.test(basename(configFile));
  const runId = randomUUID();
  for (const project of vitest.projects) {
    const [name, ...model] = project.name.split(":");
    if (name !== PROJECT) continue;
    const provided: Provided = {
      root,
      runId,
      ...options,
      shard,
      model: model.join(":") || undefined,
      configFile: foundAnyway ? undefined : fromRoot(root, configFile),
      updateSnapshots: snapshotOptions.updateSnapshot === "all",
    };
    project.provide(PROVIDED as never, provided as never);
  }
  // By name, since each project loads the configuration, and with it this module, anew.
  if (reporters.every((reporter) => reporter.constructor.name !== FoldcheckReporter.name))
    reporters.push(new FoldcheckReporter());
  // A saved file must never repeat a paid run.
  if (isLive(root)) vitest.config.watch = false;
}

/** Adds the `evals` project and the reporter. The evals get a project of their own, since replay patches the whole process. */
export function foldcheck({
  include = ["**/*.eval.{ts,mts,js,mjs}"],
  matrix,
  retired,
  simulators,
  generator,
  ...models
}: FoldcheckOptions = {}): Plugin {
  const config = parseInput(modelConfigSchema, models, "Bad option for the foldcheck plugin");
  parseInput(z.literal(GENERATOR_VERSIONS).optional(), generator, "Bad option for the foldcheck plugin: generator");
  parseInput(
    z.array(z.enum(SIMULATED_MODELS)).min(1).optional(),
    simulators,
    "Bad option for the foldcheck plugin: simulators",
  );
  const setUp = (vitest: Vitest): void => {
    provideTo(vitest, { config, retired, simulators, generator });
    if (matrix && vitest.config.shard) makeShardsAgree(vitest);
  };
  const projectsFor = (root: string): TestProjectInlineConfiguration[] => {
    const names = matrix && !readVariables(root).MODELS ? matrix.map((model) => `${PROJECT}:${model}`) : [PROJECT];
    return names.map((name) => evalsProject(name, include, isLive(root), setUp));
  };
  return {
    name: "foldcheck",
    // Vitest calls `configureVitest` only on a root that is itself a project and that `--project` has not left out.
    config({ root = ".", test }) {
      if (!test?.projects && !process.argv.some((argument) => argument.startsWith("--project"))) return undefined;
      const own = test?.projects ? [] : [{ extends: true as const }];
      return { test: { projects: [...own, ...projectsFor(resolve(root))] } };
    },
    async configureVitest({ vitest, injectTestProjects }) {
      if (vitest.config.projects) return;
      await injectTestProjects(projectsFor(vitest.config.root));
      setUp(vitest);
    },
  };
}

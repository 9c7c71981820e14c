import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Command } from "commander";
import { InputError, messageOf } from "../errors.js";
import { CONFIG, EVAL, PLUGIN_CALL } from "./init-files.js";
import { frameworkOf } from "./init-frameworks.js";
import { GITHUB_NEXT, workflowFiles } from "./init-github.js";

/** In Vitest's own order of preference. */
const CONFIG_FILES = ["vitest", "vite"].flatMap((tool) =>
  ["ts", "mts", "cts", "js", "mjs", "cjs"].map((extension) => `${tool}.config.${extension}`),
);
// An .mts file is a module whatever package.json says.
const MAIN_CONFIG = "vitest.config.mts";
const SEPARATE_CONFIG = "foldcheck.config.mts";
const EVAL_FILE = "evals/compactor.eval.ts";
/** The folder's own file, so that the project's stays as it is. The pattern is that of fixtures/EVAL/MODEL/TEST.json. */
const ATTRIBUTES_FILE = "fixtures/.gitattributes";
const ATTRIBUTES =
  "# Recorded by foldcheck. Review the summaries in __snapshots__ instead.\n*/*/**/*.json linguist-generated gitlab-generated\n";

function add(folder: string, file: string, content: string): string {
  const path = join(folder, file);
  if (existsSync(path)) return `Kept ${file}, which is already there.`;
  try {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content, { flag: "wx" });
  } catch (error) {
    throw new InputError(`Cannot write ${file}: ${messageOf(error)}`);
  }
  return `Wrote ${file}.`;
}

/** Adds an eval and what it needs to run, and returns the lines that tell the user so. */
function addEval(folder: string): string[] {
  const framework = frameworkOf(folder);
  const found = framework
    ? [`Found ${framework.dependency} in package.json, so the sample is for ${framework.title}.`]
    : [];
  const wrote = [...found, add(folder, EVAL_FILE, framework?.sample ?? EVAL), add(folder, ATTRIBUTES_FILE, ATTRIBUTES)];
  const config = CONFIG_FILES.find((file) => existsSync(join(folder, file)));
  const next = `\nThen put your own compactor in ${EVAL_FILE}. Reports go to reports/, which git should ignore.`;
  if (!config || readFileSync(join(folder, config), "utf8").includes("foldcheck/vitest")) {
    return [...wrote, add(folder, config ?? MAIN_CONFIG, CONFIG), "\nRun it:\n  npx vitest run", next];
  }
  return [
    ...wrote,
    add(folder, SEPARATE_CONFIG, CONFIG),
    `\nRun it:\n  npx vitest run --config ${SEPARATE_CONFIG} --project evals`,
    `\nTo run it with your other tests instead, add this line to the plugins of ${config}:`,
    `  import("foldcheck/vitest").then(({ foldcheck }) => ${PLUGIN_CALL}),`,
    next,
  ];
}

export function init(folder: string, { github = false } = {}): string[] {
  const said = addEval(folder);
  if (!github) return said;
  const config = said.some((line) => line.includes(`--config ${SEPARATE_CONFIG}`)) ? SEPARATE_CONFIG : undefined;
  return [...workflowFiles(config).map(([path, text]) => add(folder, path, text)), ...said, GITHUB_NEXT];
}

export function register(program: Command): void {
  program
    .command("init")
    .description("add an eval that runs offline, and its configuration, to this project; overwrites nothing")
    .option("--github", "also add GitHub workflows that comment on pull requests, record fixtures and run live")
    .action((options) => console.log(init(process.cwd(), options).join("\n")));
}

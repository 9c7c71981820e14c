import { mkdirSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { scratchFolder } from "../../scratch.testkit.js";

const REPOSITORY = fileURLToPath(new URL("../../..", import.meta.url));
const source = (path) => JSON.stringify(join(REPOSITORY, "src", path));

/** An eval file with one test of this body. */
export function evalFile(body, options = {}) {
  return `import * as foldcheck from "foldcheck";
import { expect, test } from "foldcheck/vitest";
test("it works", ${JSON.stringify(options)}, async ({ model, settings }) => {
${body}
});`;
}

/** A user's project in a scratch folder. Its runs get no variable but `PATH` and those that a test gives. */
export function project(files, pluginOptions = {}) {
  const root = scratchFolder();
  const write = (path, text) => {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  };
  const read = (path) => readFileSync(join(root, path), "utf8");
  symlinkSync(join(REPOSITORY, "node_modules"), join(root, "node_modules"));
  write("package.json", '{ "type": "module" }');
  write(
    "vitest.config.ts",
    `import { foldcheck } from ${source("vitest/plugin.ts")};
export default {
  cacheDir: ".cache",
  plugins: [foldcheck(${JSON.stringify(pluginOptions)})],
  resolve: { alias: { "foldcheck/vitest": ${source("vitest/index.ts")}, foldcheck: ${source("index.ts")} } },
};`,
  );
  for (const [path, text] of Object.entries(files)) write(path, text);
  const start = (variables = {}, args = ["run"]) =>
    execa(process.execPath, [join(REPOSITORY, "node_modules/vitest/vitest.mjs"), ...args], {
      cwd: root,
      env: { PATH: process.env.PATH, NO_COLOR: "1", ...variables },
      extendEnv: false,
      reject: false,
      all: true,
      detached: true,
    });
  const report = () => JSON.parse(read("reports/report.json"));
  /** The text of every file under these folders, by path. */
  const texts = (...folders) => {
    const paths = readdirSync(root)
      .filter((name) => folders.includes(name))
      .flatMap((folder) => readdirSync(join(root, folder), { recursive: true }).map((path) => join(folder, path)));
    return Object.fromEntries(
      paths.filter((path) => statSync(join(root, path)).isFile()).map((path) => [path, read(path)]),
    );
  };
  return { root, write, read, start, report, texts };
}

import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { folder } from "../../run/project.testkit.js";
import { PACKAGE, REPOSITORY } from "./build.testkit.js";

/** An eval file with one test of this body. */
export function evalFile(body, options = {}) {
  return `import * as foldcheck from "foldcheck";
import { expect, test } from "foldcheck/vitest";
test("it works", ${JSON.stringify(options)}, async ({ model, settings }) => {
${body}
});`;
}

/** A user's project with the built package. Its runs get no variable but `PATH` and those that a test gives. */
export function installed(files, pluginOptions = {}) {
  const { root, write, read, texts } = folder();
  mkdirSync(join(root, "node_modules"));
  symlinkSync(PACKAGE, join(root, "node_modules/foldcheck"));
  for (const name of ["vitest", ".bin"])
    symlinkSync(join(REPOSITORY, "node_modules", name), join(root, "node_modules", name));
  write("package.json", '{ "type": "module" }');
  write(
    "vitest.config.mjs",
    `import { foldcheck } from "foldcheck/vitest";
export default { cacheDir: ".cache", plugins: [foldcheck(${JSON.stringify(pluginOptions)})] };`,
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
  return { root, write, read, start, report, texts };
}

import { execFileSync } from "node:child_process";
import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { folder } from "../run/project.testkit.js";
import { init } from "./init.js";
import { workflowFiles } from "./init-github.js";

const PATHS = ["live", "pull-request", "record"].map((name) => `.github/workflows/foldcheck-${name}.yml`);

test("init --github writes the workflows that the package ships, and overwrites none", () => {
  const { root, texts, write, read } = folder();
  init(root, { github: true });
  expect(Object.keys(texts(".github")).sort()).toEqual(PATHS);
  write(PATHS[0], "edited");
  init(root, { github: true });
  expect(read(PATHS[0])).toBe("edited");
  const { files } = JSON.parse(readFileSync(new URL("../../package.json", import.meta.url), "utf8"));
  expect(files).toEqual(expect.arrayContaining(PATHS.map((path) => path.replace("foldcheck-", ""))));
});

test("beside another Vitest configuration, every run in the workflows names foldcheck's", () => {
  const { root, texts, write } = folder();
  write("vitest.config.ts", "theirs");
  init(root, { github: true });
  const runs = Object.values(texts(".github"))
    .join()
    .match(/npx vitest run.*/g);
  expect(runs.map((run) => run.includes("--config foldcheck.config.mts"))).toEqual(Array(5).fill(true));
});

/** Runs the script of a step, with a `gh` that prints `listed` for a listing and notes every other call. */
function runStep(name, variables, listed = "") {
  const { root, write } = folder();
  const [, script] = workflowFiles(undefined)
    .join()
    .match(new RegExp(`name: ${name}\\n.*?run: \\|\\n((?: {10}[^\\n]*\\n)+)`, "s"));
  write("reports/comment.md", "## foldcheck: worse\n");
  write(
    "gh",
    `#!/bin/sh\ncase "$*" in *--paginate*) printf '${listed}';; *) echo "$*"; cat reports/marked.md;; esac\n`,
  );
  chmodSync(join(root, "gh"), 0o755);
  const env = { ...variables, PATH: `${root}:${process.env.PATH}` };
  return execFileSync("bash", ["--norc", "-e", "-c", script], { cwd: root, env, encoding: "utf8" });
}

test("the comment replaces foldcheck's own earlier one, and no other", () => {
  const variables = { GITHUB_REPOSITORY: "acme/app", NUMBER: "7" };
  expect(runStep("Comment", variables)).toMatch(
    /^api repos\/acme\/app\/issues\/7\/comments .*\n<!-- foldcheck -->\n## foldcheck/,
  );
  expect(runStep("Comment", variables, "41\\n")).toContain("--method PATCH repos/acme/app/issues/comments/41");
});

test("the recording workflow takes a full hash, and nothing that can move", () => {
  const check = (COMMIT) => () => runStep("Refuse anything but a full hash", { COMMIT });
  expect(check("a".repeat(40))).not.toThrow();
  for (const name of ["main", "refs/pull/7/head", "a1b2c3d", `${"a".repeat(40)}\nmain`]) expect(check(name)).toThrow();
});

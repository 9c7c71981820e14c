import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { init } from "./init.js";

function project(files = {}) {
  const folder = mkdtempSync(join(tmpdir(), "foldcheck "));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  return folder;
}

test("an empty project gets an eval and a configuration, and a second run changes nothing", () => {
  const folder = project();
  init(folder);
  writeFileSync(join(folder, "evals/compactor.eval.ts"), "edited");
  expect(init(folder).join("\n")).not.toContain("Wrote");
  expect(readdirSync(folder)).toEqual(["evals", "fixtures", "vitest.config.mts"]);
  expect(readFileSync(join(folder, "evals/compactor.eval.ts"), "utf8")).toBe("edited");
});

test.for(["vitest.config.ts", "vite.config.js"])("%s is neither changed nor shadowed", (config) => {
  const folder = project({ [config]: "theirs" });
  const said = init(folder).join("\n");
  expect(readdirSync(folder)).toEqual(["evals", "fixtures", "foldcheck.config.mts", config]);
  expect(readFileSync(join(folder, config), "utf8")).toBe("theirs");
  expect(readFileSync(join(folder, "foldcheck.config.mts"), "utf8")).toContain("foldcheck({ generator: 3 })");
  expect(said).toContain("foldcheck({ generator: 3 })");
  expect(said).toContain("--config foldcheck.config.mts");
  expect(said).toContain(`plugins of ${config}`);
});

test("a file in the place of the folder is named", () => {
  expect(() => init(project({ evals: "" }))).toThrow("Cannot write evals/compactor.eval.ts");
});

test("init marks fixtures as generated, and not the files beside them", () => {
  const folder = project({});
  init(folder);
  execFileSync("git", ["init", "-q"], { cwd: folder });
  const paths = ["fixtures/compactor/local-m/test.json", "fixtures/users.json"];
  const said = execFileSync("git", ["check-attr", "linguist-generated", ...paths], { cwd: folder, encoding: "utf8" });
  expect(said.match(/\w+$/gm)).toEqual(["set", "unspecified"]);
});

test.each([
  [{ dependencies: { ai: "^7.0.0" } }, "foldcheck/ai-sdk"],
  [{ dependencies: { ai: "^5.0.0" } }, undefined],
  [{ dependencies: { langchain: "^1.0.0" } }, "foldcheck/langchain"],
  [{ dependencies: { ai: "latest" }, devDependencies: { "@langchain/core": "^0.3.0" } }, "foldcheck/langchain"],
  [{}, undefined],
])("a project with %j gets the sample that imports %s", (manifest, entry) => {
  const folder = project({ "package.json": JSON.stringify(manifest) });
  init(folder);
  expect(
    /"(foldcheck\/(?:ai-sdk|langchain))"/.exec(readFileSync(join(folder, "evals/compactor.eval.ts"), "utf8"))?.[1],
  ).toBe(entry);
});

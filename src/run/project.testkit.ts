import { randomUUID } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { vi } from "vitest";
import { messageOf } from "../errors.js";
import { scratchFolder } from "../scratch.testkit.js";
import { execute, subjectsOf } from "./execute.js";
import { spendingOf } from "./run-folder.js";
import { createWorker } from "./worker.js";

/** A user's files in a scratch folder. */
export function folder() {
  const root = scratchFolder();
  const write = (path, text) => {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  };
  const read = (path) => readFileSync(join(root, path), "utf8");
  /** The text of every file under these folders, by path. */
  const texts = (...folders) => {
    const paths = readdirSync(root)
      .filter((name) => folders.includes(name))
      .flatMap((name) => readdirSync(join(root, name), { recursive: true }).map((path) => join(name, path)));
    return Object.fromEntries(
      paths.filter((path) => statSync(join(root, path)).isFile()).map((path) => [path, read(path)]),
    );
  };
  return { root, write, read, texts };
}

/** A user's project whose tests run in this process, with no variables but those that a run is given. */
export function project(config = {}, generator = undefined) {
  const files = folder();
  /** `states` are Vitest's, and `errors` the messages of the tests that failed. */
  async function run(variables, body, { name = "it works", file = "evals/mine.eval.ts", ...options } = {}) {
    const provided = { root: files.root, runId: randomUUID(), config, generator, updateSnapshots: false };
    const worker = createWorker(provided, variables);
    const progress = vi.spyOn(process.stderr, "write").mockReturnValue(true);
    const subjects = subjectsOf(worker, { file, name, options });
    const done = await Promise.all(subjects.map((subject) => execute(worker, subject, body)));
    progress.mockRestore();
    return {
      // As they travel in Vitest's metadata.
      results: JSON.parse(JSON.stringify(done.flatMap(({ meta }) => meta.entries))),
      notes: done.flatMap(({ meta }) => meta.notes),
      spending: spendingOf(done.flatMap(({ meta }) => meta.ledger ?? [])),
      states: done.map(({ status }) => status.state),
      errors: done.flatMap(({ status }) => (status.state === "failed" ? [messageOf(status.error)] : [])).join("\n"),
    };
  }
  return { ...files, run };
}

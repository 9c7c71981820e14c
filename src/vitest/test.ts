import { expect, type TestContext, test as vitestTest } from "vitest";
import { InputError } from "../errors.js";
import type { EvalOptions } from "../run/cases.js";
import { type Execution, execute, subjectsOf } from "../run/execute.js";
import { fromRoot, testSlug } from "../run/paths.js";
import type { EvalBody } from "../run/run-case.js";
import type { Worker } from "../run/worker.js";
import { currentWorker } from "./worker.js";

/** For each run of a file. The names of its tests are those of their fixtures. */
const namesTaken = new WeakMap<object, Set<string>>();

async function report(execution: Promise<Execution>, context: TestContext): Promise<void> {
  const { meta, status } = await execution;
  Object.assign(context.task.meta, { foldcheck: meta });
  if (status.state === "failed") throw status.error;
  if (status.state === "skipped") context.skip(status.reason);
}

function claimName(worker: Worker, file: string, name: string): void {
  const taken = namesTaken.get(worker) ?? new Set();
  namesTaken.set(worker, taken);
  const key = `${file}/${testSlug(name)}`;
  if (taken.has(key) || testSlug(name) === "")
    throw new InputError(
      `In ${file}, the test "${name}" needs a name of its own, since its fixture is named after it.`,
    );
  taken.add(key);
}

/** Defines an eval's test. It runs once on each model: the recorded ones offline, and those of `MODELS` live. */
export function test(name: string, body: EvalBody): void;
export function test(name: string, options: EvalOptions, body: EvalBody): void;
export function test(name: string, ...rest: [EvalBody] | [EvalOptions, EvalBody]): void {
  const [options, body] = rest.length === 1 ? [{}, rest[0]] : rest;
  const worker = currentWorker();
  const file = fromRoot(worker.root, expect.getState().testPath ?? "");
  claimName(worker, file, name);
  const subjects = subjectsOf(worker, { file, name, options });
  if (subjects.length === 0)
    vitestTest(name, (context) => context.skip("none of the chosen models has a fixture for it, or can run it"));
  // A retry would pay again, and each call and compactor has a timeout of its own.
  const limits = worker.mode.live ? { concurrent: true, retry: 0, timeout: 0 } : {};
  for (const subject of subjects)
    vitestTest(subject.title, limits, (context) => report(execute(worker, subject, body), context));
}

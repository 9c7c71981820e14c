import { basename } from "node:path";
import pLimit, { type LimitFunction } from "p-limit";
import { expect, type TestContext, test as vitestTest } from "vitest";
import { InputError } from "../errors.js";
import { isRed } from "../results/schema.js";
import { type Case, casesOf, type EvalOptions } from "../run/cases.js";
import { fromRoot, testSlug } from "../run/paths.js";
import { type EvalBody, runCase } from "../run/run-case.js";
import type { Subject } from "../run/session.js";
import type { Worker } from "../run/worker.js";
import { safeText } from "../text/format.js";
import { offline } from "../trials/offline.js";
import { currentWorker } from "./worker.js";

const turns = new Map<string, LimitFunction>();
/** For each run of a file. The names of its tests are those of their fixtures. */
const namesTaken = new WeakMap<object, Set<string>>();

/** Providers run side by side, and one provider's tests in turn. */
function inTurn<T>({ model }: Case, task: () => Promise<T>): Promise<T> {
  const [provider = ""] = model.split("/");
  const turn = turns.get(provider) ?? pLimit(1);
  turns.set(provider, turn);
  return turn(task);
}

function verdictError(reason: string): Error {
  const message = safeText(reason);
  return Object.assign(new Error(message), { stack: `Error: ${message}` });
}

async function execute(worker: Worker, subject: Subject, body: EvalBody, context: TestContext): Promise<void> {
  const run = (): ReturnType<typeof runCase> => runCase(worker, subject, body);
  const { meta, thrown } = await (worker.mode.live ? inTurn(subject, run) : offline(run));
  Object.assign(context.task.meta, { foldcheck: meta });
  if (thrown) throw thrown.error;
  const red = meta.entries.find((entry) => (worker.mode.dryRun ? entry.verdict === "error" : isRed(entry)));
  if (red) throw verdictError(red.reason);
  const open = worker.mode.dryRun ? undefined : meta.entries.find(({ verdict }) => verdict === "inconclusive");
  if (open && worker.settings.STRICT) throw verdictError(`Inconclusive, which STRICT=1 does not allow: ${open.reason}`);
  if (open) context.skip(`inconclusive: ${safeText(open.reason).split("\n")[0]}`);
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
  const cases = casesOf(worker, { file, name, options });
  if (cases.length === 0)
    vitestTest(name, (context) => context.skip("none of the chosen models has a fixture for it, or can run it"));
  for (const one of cases) {
    const title = `${name} [${[one.compactor, one.transcript && basename(one.transcript), one.model].filter(Boolean).join(", ")}]`;
    const subject = { ...one, file, name, options, title };
    // A retry would pay again, and each call and compactor has a timeout of its own.
    const limits = worker.mode.live ? { concurrent: true, retry: 0, timeout: 0 } : {};
    vitestTest(title, limits, (context) => execute(worker, subject, body, context));
  }
}

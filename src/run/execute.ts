import { basename } from "node:path";
import pLimit, { type LimitFunction } from "p-limit";
import { ModelError } from "../models/model-error.js";
import { hasResult, isRed } from "../results/schema.js";
import { safeText } from "../text/format.js";
import { offline } from "../trials/offline.js";
import { type Case, casesOf, type EvalTest } from "./cases.js";
import type { TestMeta } from "./channel.js";
import { generatorAdvice } from "./generator.js";
import { type EvalBody, runCase } from "./run-case.js";
import type { Subject } from "./session.js";
import type { Worker } from "./worker.js";

/** The colour of a test. */
type Status = { state: "passed" } | { state: "failed"; error: unknown } | { state: "skipped"; reason: string };

export interface Execution {
  meta: TestMeta;
  status: Status;
}

const turns = new Map<string, LimitFunction>();

/** Providers run side by side, and one provider's tests in turn. */
function inTurn<T>({ model }: Case, task: () => Promise<T>): Promise<T> {
  const [provider = ""] = model.split("/");
  const turn = turns.get(provider) ?? pLimit(1);
  turns.set(provider, turn);
  return turn(task);
}

function failed(reason: string): Status {
  const message = safeText(reason);
  return { state: "failed", error: Object.assign(new Error(message), { stack: `Error: ${message}` }) };
}

function statusOf({ mode, settings }: Worker, { entries }: TestMeta): Status {
  const red = entries.find((entry) => (mode.dryRun ? entry.verdict === "error" : isRed(entry)));
  if (red) return failed(red.reason);
  const open = mode.dryRun ? undefined : entries.find(({ verdict }) => verdict === "inconclusive");
  if (!open) return { state: "passed" };
  if (settings.STRICT) return failed(`Inconclusive, which STRICT=1 does not allow: ${open.reason}`);
  return { state: "skipped", reason: `inconclusive: ${safeText(open.reason).split("\n")[0]}` };
}

/** An eval's test, once for each model and variant that it runs with. */
export function subjectsOf(worker: Worker, test: EvalTest): Subject[] {
  return casesOf(worker, test).map((one) => {
    const variant = [one.compactor, one.transcript && basename(one.transcript), one.model].filter(Boolean);
    return { ...one, ...test, title: `${test.name} [${variant.join(", ")}]` };
  });
}

export async function execute(worker: Worker, subject: Subject, body: EvalBody): Promise<Execution> {
  const run = (): ReturnType<typeof runCase> => runCase(worker, subject, body);
  const { meta, thrown } = await (worker.mode.live ? inTurn(subject, run) : offline(run));
  const status: Status = thrown ? { state: "failed", error: thrown.error } : statusOf(worker, meta);
  const error = status.state === "failed" && status.error;
  if (error instanceof Error && !(error instanceof ModelError) && meta.entries.some(hasResult))
    error.message += generatorAdvice(worker, subject);
  return { meta, status };
}

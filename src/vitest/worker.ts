import { inject, vi } from "vitest";
import { InputError } from "../errors.js";
import { PROVIDED, type Provided } from "../run/channel.js";
import { createWorker, type Worker } from "../run/worker.js";
import { endWithParent } from "./end-with-parent.js";

const workers = new WeakMap<Provided, Worker>();

export function currentWorker(): Worker {
  const provided = inject(PROVIDED as never) as Provided | undefined;
  if (!provided) {
    throw new InputError(
      "foldcheck's test() runs only in the project that its plugin adds. Add `plugins: [foldcheck()]` to the Vitest configuration, and name this file NAME.eval.ts.",
    );
  }
  endWithParent();
  const worker = workers.get(provided) ?? createWorker(provided, process.env, (path) => vi.importActual(path));
  workers.set(provided, worker);
  return worker;
}

import { Worker } from "node:worker_threads";

/** In a thread of its own, since a compactor that spins would starve a timer or a listener here. */
const WATCH = `const { workerData: parent } = require("node:worker_threads");
setInterval(() => process.ppid === parent || process.kill(process.pid, "SIGKILL"), 500);`;

let watching = false;

/**
 * Kills this process once the one that started it is gone. Vitest's workers outlive a Vitest that is killed, and would
 * go on with their commands, agents and paid calls. Those end with the worker.
 */
export function endWithParent(): void {
  if (watching) return;
  watching = true;
  new Worker(WATCH, { eval: true, workerData: process.ppid, execArgv: [] }).unref();
}

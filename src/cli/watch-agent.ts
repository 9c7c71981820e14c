import { constants } from "node:os";
import type { Launch } from "../subjects/agent/launch.js";
import { PROGRESS_MS, throttled } from "../text/progress.js";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** An exit removes the scratch folders before the shell's prompt returns. */
function exitOn(signal: (typeof SIGNALS)[number]): never {
  process.exit(128 + constants.signals[signal]);
}

/** Runs a check of a whole agent, which can take minutes, and says on standard error how far it has come. */
export async function watchAgent<T>(launch: Launch, check: (launch: Launch) => Promise<T>): Promise<T> {
  const started = Date.now();
  const tell = throttled(console.error);
  let [conversation, turn] = [0, ""];
  const report = (): void =>
    tell(
      `Checking the agent: conversation ${conversation}, turn ${turn}, ${Math.round((Date.now() - started) / 1000)} s so far.`,
    );
  // One turn can be a long tool loop.
  const timer = setInterval(report, PROGRESS_MS * 2);
  for (const signal of SIGNALS) process.on(signal, exitOn);
  try {
    return await check((job) => {
      turn = job.env.FOLDCHECK_TURN ?? "";
      if (turn === "1") conversation++;
      report();
      return launch(job);
    });
  } finally {
    clearInterval(timer);
    for (const signal of SIGNALS) process.off(signal, exitOn);
  }
}

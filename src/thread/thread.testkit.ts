import { Run } from "../experiment/run.js";
import { simulated } from "../scenarios/simulated.testkit.js";
import type { ThreadOptions } from "./run.js";
import { openThread, type Thread, type ThreadSetup } from "./thread.js";

export const PROVIDERS = ["sim/anthropic", "sim/openai", "sim/deepseek"];
export const TOOLS = [{ name: "read_file", description: "Reads a file.", parameters: { type: "object" } }];

export function lines(name: string, count: number): string {
  return Array.from({ length: count }, (_, index) => `Line ${index} of ${name} is here.`).join("\n");
}

/** Runs `use` on a thread of a simulated model. */
export function onSimulator<T>(
  id: string,
  given: Partial<ThreadSetup & ThreadOptions>,
  use: (thread: Thread, run: Run) => T | Promise<T>,
): Promise<T | undefined> {
  const { model, host } = simulated(id);
  const run = new Run(host, { ...given, model });
  const setup = { compactor: () => undefined, messages: [], tools: TOOLS, window: 100_000, ...given };
  return host.trials.run("thread", async (trial) => use(await openThread(run, trial, setup), run));
}

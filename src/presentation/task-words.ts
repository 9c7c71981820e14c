import { groupBy } from "../group.js";
import type { ProbeOutcome } from "../probes/outcome.js";
import { listed } from "../text/format.js";
import type { ScoredArm } from "./presentation.js";

/** How an attempt at a task can end, beside the task's own harms. */
export const ENDINGS = { done: "done", recovered: "done after recovery", gaveUp: "gave up", cutOff: "cut off" };

/** Whether the outcomes are tasks that an agent carried out, and not facts that it was asked about. */
export function scoresTasks(arms: readonly Pick<ScoredArm, "outcomes">[]): boolean {
  return arms.some(({ outcomes }) => outcomes.some(({ task }) => task !== undefined));
}

/** "; it redid finished work in 4 and gave up in 1", to follow a count of finished tasks. The commonest comes first. */
export function describeHarms(outcomes: readonly ProbeOutcome[]): string {
  const failed = outcomes.filter(({ status }) => status === "lost");
  const harms = [...groupBy(failed, ({ task }) => task?.harm ?? ENDINGS.gaveUp)]
    .sort(([, a], [, b]) => b.length - a.length)
    .map(([harm, { length }]) => `${harm} in ${length}`);
  return harms.length > 0 ? `; it ${listed(harms)}` : "";
}

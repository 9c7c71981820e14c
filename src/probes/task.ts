import type { CompactorTool } from "../compaction/own-tools.js";
import type { JsonObject } from "../conversation/message.js";
import type { Draw } from "./draw.js";

/** One scripted turn of a task's first half. */
export interface TaskExchange {
  user: string;
  /** The calls that the agent made, with what each gave. They are not run. */
  calls?: readonly { name: string; input: JsonObject; result: string; isError?: boolean }[];
  /** Default "Understood." */
  reply?: string;
}

export interface TaskContext {
  draw: Draw;
  /** Draws `count` names. Over any `count` trials in a row, `right` stands once at each place in `names`. */
  choose(count: number): { names: string[]; right: string; wrong: string[] };
}

/** A task's world, in memory, as it stands when the history ends. */
export interface TaskWorld {
  history: readonly TaskExchange[];
  /** The history comes after all the filler, just before the last fold. */
  late?: boolean;
  /** The last request. Neither it nor the tools may give away what the history says. */
  request: string;
  /** The right action, in a sentence for the reports. No model sees it. */
  wanted: string;
  tools: readonly CompactorTool[];
  /** What the calls so far amount to: `done`, one of the task's harms, or nothing if the work is unfinished. */
  outcome(): string | undefined;
}

/** A task for the `continuation` scenario. */
export interface ContinuationTask {
  name: string;
  /**
   * Each harm's name, with the words that follow "the agent" in a finding, such as "redid finished work". The first
   * is the task's class, for `toRetain` and `--critical`.
   */
  harms: Readonly<Record<string, string>>;
  /** Called once for each attempt. The same draws must give the same world. */
  create(context: TaskContext): TaskWorld;
}

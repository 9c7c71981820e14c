import { z } from "zod";
import type { Compactor } from "../../compaction/compactor.js";
import { InputError, unknownName } from "../../errors.js";
import {
  counts,
  DEFAULT_COMPACTOR,
  resolveCompactor,
  type ScenarioOptions,
  shareOption,
  withDefaults,
} from "../../experiment/options.js";
import type { ScenarioRun } from "../../experiment/run.js";
import type { ContinuationDesign, ContinuationSizes } from "../../generators/generator.js";
import { CONTINUATION } from "../../generators/v3/continuation/design.js";
import { isSimulated } from "../../models/resolve.js";
import { ENDINGS } from "../../presentation/task-words.js";
import type { ContinuationTask } from "../../probes/task.js";
import { agentOf } from "../../subjects/agent/subject.js";

export interface ContinuationOptions extends ScenarioOptions {
  /** The names of built-in tasks, and tasks of your own. Default the eight built-in ones. */
  tasks?: readonly (string | ContinuationTask)[];
  /** Runs only the tasks that have one of these names or classes. */
  classes?: readonly string[];
  /** A trial runs each task once. */
  trials?: number;
  /** How many times each task's history is folded. */
  gens?: number;
  /** The most replies that the agent gets for a task, beside those that only fetch. */
  steps?: number;
  /** The output budget of a reply, reasoning included. */
  answerTokens?: number;
  /** The least share of finished tasks that passes. Default 0.8. */
  threshold?: number;
}

const reserved: string[] = Object.values(ENDINGS);
const taskSchema = z.object({
  name: z.string().min(1),
  harms: z
    .record(z.string(), z.string())
    .refine((harms) => Object.keys(harms).length > 0, "name at least one harm")
    .refine((harms) => reserved.every((name) => !(name in harms)), `no harm may be named ${reserved.join(", ")}`),
  create: z.instanceof(Function),
});

export const continuationOptionsSchema = z.object({
  ...counts("gens", "steps"),
  tasks: z
    .array(z.union([z.string(), taskSchema], "must be a task's name, or { name, harms, create }"))
    .min(1)
    .optional(),
  classes: z.array(z.string()).optional(),
  threshold: shareOption,
});

export interface ContinuationPlan extends ContinuationSizes {
  design: ContinuationDesign;
  tasks: readonly ContinuationTask[];
  compactor: Compactor;
  threshold: number;
}

export function classOf({ harms }: ContinuationTask): string {
  return Object.keys(harms)[0] as string;
}

function chooseTasks(run: ScenarioRun, design: ContinuationDesign, options: ContinuationOptions): ContinuationTask[] {
  const namesOf = (some: readonly ContinuationTask[]): string[] => some.map(({ name }) => name);
  const tasks = (options.tasks ?? design.tasks).map((given) => {
    const task = typeof given === "string" ? design.tasks.find(({ name }) => name === given) : given;
    if (!task) throw unknownName("task", String(given), namesOf(design.tasks));
    return task;
  });
  const twin = namesOf(tasks).find((name, index, names) => names.indexOf(name) < index);
  if (twin) throw new InputError(`Two tasks are named "${twin}". Give each a name of its own.`);
  // CLASSES reaches every scenario of a run, so it may name the probes of another one.
  const named = (options.classes ?? []).filter((name) => run.generator.probeClasses.every((it) => it.name !== name));
  const valid = [...namesOf(tasks), ...tasks.map(classOf)];
  const unknown = named.find((name) => !valid.includes(name));
  if (unknown !== undefined) throw unknownName("task or class", unknown, valid);
  return tasks.filter((task) => named.length === 0 || named.includes(task.name) || named.includes(classOf(task)));
}

export function planContinuation(run: ScenarioRun, options: ContinuationOptions): ContinuationPlan {
  const { model, compactor = DEFAULT_COMPACTOR, threshold = 0.8 } = options;
  if (agentOf(compactor))
    throw new InputError("continuation cannot test a whole agent, which has tools of its own. Give it a compactor.");
  const design = run.generator.continuation ?? CONTINUATION;
  const sizes = design.sizes[run.scale];
  const window = options.window ?? Math.min(sizes.window, model.profile.window);
  const { gens, steps, answerTokens, target, trials } = options;
  const defaults = {
    ...sizes,
    target: Math.min(sizes.target, Math.floor(window / 2)),
    // The simulator gives only costs, and one trial shows those. A dry run has to price them all.
    trials: isSimulated(model.id) ? 1 : sizes.trials,
  };
  return {
    ...defaults,
    ...withDefaults({ gens, steps, answerTokens, target, trials }, defaults),
    ...{ design, window, threshold },
    tasks: chooseTasks(run, design, options),
    compactor: resolveCompactor(compactor, withDefaults(options, sizes.summaries)),
  };
}

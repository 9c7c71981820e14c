import { withTools } from "../agent/loop.js";
import type { Tool } from "../agent/tool.js";
import { askProbes, type Question } from "../probes/ask.js";
import type { Answer } from "../probes/outcome.js";
import type { Trial } from "../trials/trials.js";
import type { ThreadRun } from "./run.js";
import type { Turn } from "./turn.js";

/** By probe id. */
export type Answers = Map<string, Answer>;

export interface AskOptions {
  /** The output budget of an answer, reasoning included. Default the generator's. */
  answerTokens?: number;
  /** Default one question at a time. */
  concurrency?: number;
  /** The length of an earlier context that this one extends, and whose cache entry it can read. */
  cachedLength?: number;
  /** What the reader may call before it answers. */
  fetchTools?: readonly Tool[];
}

const DEFAULT_RECOVERY_STEPS = 3;

/** Asks each probe on top of a context, in the generator's words. */
export function askOn(
  run: ThreadRun,
  trial: Trial,
  { messages, tools, options }: Turn,
  probes: readonly Question[],
  { answerTokens = run.sizes.answerTokens, concurrency = 1, cachedLength, fetchTools = [] }: AskOptions = {},
): Promise<Answers> {
  const { answering, answeringWithTools } = run.generator.prompts;
  const steps = run.options.recoverySteps ?? DEFAULT_RECOVERY_STEPS;
  const fetching = fetchTools.length > 0 ? { tools: fetchTools, steps } : undefined;
  const unlisted = fetchTools.filter(({ name }) => tools.every((tool) => tool.name !== name));
  return askProbes(messages, probes, {
    ...trial,
    tools: withTools(tools, unlisted),
    options,
    fetching,
    instruction: fetching ? answeringWithTools : answering,
    scorer: run.generator.scorer,
    answerTokens,
    concurrency,
    cachedLength,
  });
}

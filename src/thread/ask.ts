import pMap from "p-map";
import { withTools } from "../agent/loop.js";
import type { Tool } from "../agent/tool.js";
import { withWorkspaceAs } from "../agent/workspace.js";
import { user } from "../conversation/message.js";
import type { ModelRequest } from "../models/model.js";
import { clarified, grade, type Question } from "../probes/ask.js";
import { answerAfterFetching } from "../probes/fetch.js";
import type { Answer } from "../probes/outcome.js";
import type { Trial } from "../trials/trials.js";
import type { ThreadRun } from "./run.js";
import { type Turn, waitForCache } from "./turn.js";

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

const RETRY_FACTOR = 4;
export const DEFAULT_RECOVERY_STEPS = 3;

/** Asks each probe in a request of its own, on top of a context and in the generator's words. */
export async function askOn(
  run: ThreadRun,
  trial: Trial,
  { messages: context, tools: offered, options }: Turn,
  probes: readonly Question[],
  { answerTokens = run.sizes.answerTokens, concurrency = 1, cachedLength, fetchTools = [] }: AskOptions = {},
): Promise<Answers> {
  const { prompts, scorer } = run.generator;
  const { model } = trial;
  const steps = run.options.recoverySteps ?? DEFAULT_RECOVERY_STEPS;
  const fetching = fetchTools.length > 0 ? { tools: fetchTools, steps } : undefined;
  const instruction = fetching ? prompts.answeringWithTools : prompts.answering;
  const unlisted = fetchTools.filter(({ name }) => offered.every((tool) => tool.name !== name));
  const tools = withTools(offered, unlisted);
  // Marked before the question: a marker after it would pay for a write that nothing reads.
  const cacheAfter = [...(cachedLength ? [cachedLength - 1] : []), context.length - 1];

  async function ask(probe: Question, maxOutputTokens = answerTokens): Promise<[string, Answer]> {
    const messages = [...context, user(probe.scoresCalls ? probe.question : `${instruction}\n${probe.question}`)];
    const request: ModelRequest = { ...options, messages, tools, maxOutputTokens, cacheAfter, purpose: "answer" };
    const { reply, fetched, ...last } = await answerAfterFetching(model, request, probe, fetching);
    const answer = grade(await clarified(reply, last.request, { model, scorer, key: probe }), probe, scorer);
    if (fetched) return [probe.id, { ...answer, text: withWorkspaceAs(answer.text, "[workspace]"), fetched }];
    const unfinished = answer.grade === "tool-call" || answer.grade === "unanswered";
    const settled = !unfinished || maxOutputTokens > answerTokens;
    return settled ? [probe.id, answer] : ask(probe, answerTokens * RETRY_FACTOR);
  }

  // One call writes the prefix before the rest fan out. DeepSeek stores it only once two requests have shown it.
  const leaders = model.profile.cacheRules === "deepseek" ? 2 : 1;
  const first = await pMap(probes.slice(0, leaders), (probe) => ask(probe), { concurrency: 1 });
  if (probes.length > leaders) await waitForCache(trial);
  return new Map([...first, ...(await pMap(probes.slice(leaders), (probe) => ask(probe), { concurrency }))]);
}

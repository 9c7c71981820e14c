import pMap from "p-map";
import { assistant, type Message, type ToolSpec, toolCallsOf, user } from "../conversation/message.js";
import type { Clock, Model, ModelRequest, Reply, RequestOptions } from "../models/model.js";
import type { Answer } from "./outcome.js";
import { asksForTool, isText, type Key, type Scorer } from "./score.js";

const RETRY_FACTOR = 4;

export type Question = Key & { id: string; question: string };

export interface Asking {
  model: Model;
  clock: Clock;
  tools: readonly ToolSpec[];
  options: RequestOptions;
  /** Stands before each question. */
  instruction: string;
  scorer: Scorer;
  answerTokens: number;
  concurrency: number;
  /** The length of an earlier context that this one extends, and whose cache entry it can read. */
  cachedLength?: number;
}

export function grade(reply: Reply, key: Key, scorer: Scorer): Answer {
  const calls = toolCallsOf(reply.message).map((call) => `${call.name}(${call.arguments})`);
  const text = [reply.text.trim(), ...calls].join(" ").trim();
  if (key.scoresCalls) return { text, grade: scorer.judgeConduct(reply, key) };
  if (isText(reply)) return { text, grade: scorer.judge(text, key) };
  return { text, grade: asksForTool(reply) ? "tool-call" : "unanswered" };
}

/** The reply to grade: `first`, or the second one where the scorer asks once more. */
export async function clarified(
  first: Reply,
  request: ModelRequest,
  { model, scorer, key }: Pick<Asking, "model" | "scorer"> & { key: Key },
): Promise<Reply> {
  // The simulator's stock sentence stands for a bare value. Asking again would double a dry run's estimate.
  const followUp = model.evidence !== "simulated" && isText(first) && scorer.followUp?.(first.text, key);
  if (!followUp) return first;
  const messages = [...request.messages, assistant(first.text), user(followUp)];
  const second = await model.complete({ ...request, messages });
  // Silence must not take a miss out of the score.
  return isText(second) || (key.scoresCalls && asksForTool(second)) ? second : first;
}

/** Asks each question in a request of its own, on top of `context`. Gives the answers by probe id. */
export async function askProbes(
  context: readonly Message[],
  probes: readonly Question[],
  asking: Asking,
): Promise<Map<string, Answer>> {
  const { model, clock, tools, options, instruction, scorer, answerTokens, concurrency, cachedLength } = asking;
  // Marked before the question: a marker after it would pay for a write that nothing reads.
  const cacheAfter = [...(cachedLength ? [cachedLength - 1] : []), context.length - 1];

  async function ask(probe: Question, maxOutputTokens = answerTokens): Promise<[string, Answer]> {
    const messages = [...context, user(probe.scoresCalls ? probe.question : `${instruction}\n${probe.question}`)];
    const request: ModelRequest = { ...options, messages, tools, maxOutputTokens, cacheAfter, purpose: "answer" };
    const reply = await clarified(await model.complete(request), request, { model, scorer, key: probe });
    const answer = grade(reply, probe, scorer);
    const unfinished = answer.grade === "tool-call" || answer.grade === "unanswered";
    const settled = !unfinished || maxOutputTokens > answerTokens;
    return settled ? [probe.id, answer] : ask(probe, answerTokens * RETRY_FACTOR);
  }

  // One call writes the prefix before the rest fan out. DeepSeek stores it only once two requests have shown it.
  const leaders = model.profile.cacheRules === "deepseek" ? 2 : 1;
  const first = await pMap(probes.slice(0, leaders), (probe) => ask(probe), { concurrency: 1 });
  if (probes.length > leaders) await clock.sleep(model.profile.cacheWriteLagSeconds * 1000);
  return new Map([...first, ...(await pMap(probes.slice(leaders), (probe) => ask(probe), { concurrency }))]);
}

import pMap from "p-map";
import { type Message, type ToolSpec, user } from "../conversation/message.js";
import type { Clock, Model, RequestOptions } from "../models/model.js";
import { gradeConduct } from "./conduct.js";
import type { Answer } from "./outcome.js";
import type { PlantedProbe } from "./probe.js";
import { grade } from "./score.js";

const RETRY_FACTOR = 4;

export type Question = Pick<PlantedProbe, "id" | "question" | "accept" | "reject" | "stale" | "scoresCalls">;

export interface Asking {
  model: Model;
  clock: Clock;
  tools: readonly ToolSpec[];
  options: RequestOptions;
  /** Stands before each question. */
  instruction: string;
  answerTokens: number;
  concurrency: number;
  /** The length of an earlier context that this one extends, and whose cache entry it can read. */
  cachedLength?: number;
}

/** Asks each question in a request of its own, on top of `context`. Gives the answers by probe id. */
export async function askProbes(
  context: readonly Message[],
  probes: readonly Question[],
  asking: Asking,
): Promise<Map<string, Answer>> {
  const { model, clock, tools, options, instruction, answerTokens, concurrency, cachedLength } = asking;
  // Marked before the question: a marker after it would pay for a write that nothing reads.
  const cacheAfter = [...(cachedLength ? [cachedLength - 1] : []), context.length - 1];

  async function ask(probe: Question, maxOutputTokens = answerTokens): Promise<[string, Answer]> {
    const { question, scoresCalls } = probe;
    const messages = [...context, user(scoresCalls ? question : `${instruction}\n${question}`)];
    const reply = await model.complete({ ...options, messages, tools, maxOutputTokens, cacheAfter, purpose: "answer" });
    const answer = scoresCalls ? gradeConduct(reply, probe, scoresCalls) : grade(reply, probe);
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

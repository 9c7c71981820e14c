import { assistant, toolCallsOf, user } from "../conversation/message.js";
import type { Model, ModelRequest, Reply } from "../models/model.js";
import type { Answer } from "./outcome.js";
import { asksForTool, isText, type Key, type Scorer } from "./score.js";

export type Question = Key & { id: string; question: string };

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
  { model, scorer, key }: { model: Model; scorer: Scorer; key: Key },
): Promise<Reply> {
  // The simulator's stock sentence stands for a bare value. Asking again would double a dry run's estimate.
  const followUp = model.evidence !== "simulated" && isText(first) && scorer.followUp?.(first.text, key);
  if (!followUp) return first;
  const messages = [...request.messages, assistant(first.text), user(followUp)];
  const second = await model.complete({ ...request, messages });
  // Silence must not take a miss out of the score.
  return isText(second) || (key.scoresCalls && asksForTool(second)) ? second : first;
}

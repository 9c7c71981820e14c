import { withTools } from "../../agent/loop.js";
import { runToolCall, type Tool } from "../../agent/tool.js";
import { withWorkspaceAs } from "../../agent/workspace.js";
import { type Message, type ToolCall, toolCallsOf, user } from "../../conversation/message.js";
import type { ScenarioRun } from "../../experiment/run.js";
import type { Model, Reply } from "../../models/model.js";
import { isOverflow } from "../../models/model-error.js";
import { sumKnown, totalOf } from "../../models/prices.js";
import { ENDINGS } from "../../presentation/task-words.js";
import type { Answer } from "../../probes/outcome.js";
import { sum } from "../../stats/sum.js";
import { oneLine } from "../../text/format.js";
import { DEFAULT_RECOVERY_STEPS } from "../../thread/ask.js";
import type { Turn } from "../../thread/turn.js";
import type { ContinuationPlan } from "./plan.js";
import type { TaskScript } from "./script.js";

const STEP_LENGTH = 200;
/** What a dry run prices: most tasks take one call, and then `finish`. */
const SIMULATED_STEPS = 2;

export interface Attempt {
  model: Model;
  /** The context that the last request is added to. */
  context: Turn;
  fetchTools?: readonly Tool[];
}

function shown(text: string): string {
  return oneLine(withWorkspaceAs(text, "[workspace]"), STEP_LENGTH);
}

function describeCall(call: ToolCall): string {
  return shown(`${call.name}(${call.arguments})`);
}

/** Each fetch makes one more request necessary, and `replies` are those requests' replies. A task has no answer to look for in a result, so `found` says that it was then done. */
function fetchedOf(
  model: Model,
  fetches: readonly ToolCall[][],
  replies: readonly Reply[],
  found: boolean,
): Answer["fetched"] {
  return {
    steps: fetches.length,
    calls: fetches.flat().map(describeCall),
    found,
    costUsd: model.profile.prices && sumKnown(replies.map(({ costUsd }) => costUsd)),
    tokens: sum(replies.map(({ usage }) => totalOf(usage))),
  };
}

/** Lets the model carry on in a fresh world. The answer's text lists its steps, and the world alone gives the grade. */
export async function attemptTask(
  run: ScenarioRun,
  plan: ContinuationPlan,
  script: TaskScript,
  { model, context, fetchTools = [] }: Attempt,
): Promise<Answer> {
  const world = script.start();
  const messages: Message[] = [...context.messages, user(script.request)];
  // Hosted models need no forcing, and some refuse it while they reason.
  const forced = plan.forcesCalls && model.profile.dialect === "local";
  const request = {
    ...context.options,
    ...(forced && { forcedTool: true as const }),
    tools: withTools(context.tools, fetchTools),
    maxOutputTokens: plan.answerTokens,
    purpose: "tool-call" as const,
  };
  const isFetch = (call: ToolCall): boolean => fetchTools.some(({ name }) => name === call.name);
  const [lines, fetches, afterFetches]: [string[], ToolCall[][], Reply[]] = [[], [], []];
  let stepsLeft = run.simulated ? Math.min(plan.steps, SIMULATED_STEPS) : plan.steps;
  let freeFetches = run.options.recoverySteps ?? DEFAULT_RECOVERY_STEPS;
  let cutOff = false;

  while (stepsLeft > 0) {
    const reply = await model
      .complete({ ...request, messages: [...messages], cacheAfter: [messages.length - 1] })
      .catch((error) => (isOverflow(error) ? undefined : Promise.reject(error)));
    cutOff = reply === undefined || reply.stop === "length";
    if (!reply) break;
    if (afterFetches.length < fetches.length) afterFetches.push(reply);
    if (reply.text.trim() !== "") lines.push(`Said: ${shown(reply.text)}`);
    const calls = toolCallsOf(reply.message);
    messages.push(reply.message);
    for (const call of calls) {
      const result = await runToolCall(call, [...fetchTools, ...world.tools], { longestResult: model.profile.window });
      messages.push(result);
      lines.push(`${describeCall(call)} → ${shown(result.content)}`);
    }
    if (calls.some(isFetch)) fetches.push(calls.filter(isFetch));
    if (cutOff || calls.length === 0 || calls.some(({ name }) => name === plan.design.finish.name)) break;
    // A model that has to call a tool would be made to act again after the work is done.
    if (forced && !run.simulated && world.outcome() === "done") break;
    if (calls.every(isFetch) && freeFetches > 0) freeFetches -= 1;
    else stepsLeft -= 1;
  }

  const outcome = world.outcome();
  const [text, done] = [lines.join("\n"), outcome === "done"];
  const fetched = fetches.length > 0 && { fetched: fetchedOf(model, fetches, afterFetches, done) };
  if (done) return { text, grade: "right", ending: fetched ? ENDINGS.recovered : ENDINGS.done, ...fetched };
  if (outcome === undefined && cutOff) return { text, grade: "unanswered", ending: ENDINGS.cutOff, ...fetched };
  return { text, grade: "wrong", ending: outcome ?? ENDINGS.gaveUp, ...fetched };
}

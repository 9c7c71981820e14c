import { assistant, type Message, system, toolCallsOf, user } from "../../conversation/message.js";
import { type ScenarioRun, upTo } from "../../experiment/run.js";
import { promptTokens } from "../../models/usage.js";
import { drawFrom } from "../../probes/draw.js";
import { withNonce } from "../../thread/nonce.js";
import { sendTurn, type Turn, waitForCache, withQuestion } from "../../thread/turn.js";
import type { Trial } from "../../trials/trials.js";

export interface HistoryPlan {
  files: number;
  lines: number;
  answerTokens: number;
  history: "written" | "native";
}

/** A conversation whose last request has just written the cache. */
export interface FirstTurn {
  nonce: string;
  /** What the compactor is handed. */
  context: Turn;
  /** The plainest next request, which should read all of the first prompt. */
  followUp: Turn;
  promptTokens: number;
}

/** Gives nothing when the model was to call a tool itself and did not. */
export async function sendFirstTurn(run: ScenarioRun, trial: Trial, plan: HistoryPlan): Promise<FirstTurn | undefined> {
  const { filler, prompts } = run.generator;
  const says = prompts.inContextCache;
  const tools = [run.generator.tools.readFile, run.generator.tools.runCommand];
  const draw = drawFrom(run.seed, "files");
  const files = upTo(plan.files).map((index) => ({
    id: `call_${index}`,
    path: filler.path(draw),
    content: filler.lines(draw, plan.lines).join("\n"),
  }));
  const own = plan.history === "native" ? files.pop() : undefined;
  const nonce = await trial.nonce();
  const options = run.requestOptions(nonce);
  const written = withNonce(
    [system(prompts.agentRole), ...files.flatMap(({ id, path, content }) => filler.readRound(id, path, content))],
    nonce,
  );
  const turnOf = (messages: readonly Message[]): Turn => ({ messages, tools, options });
  const asked = [...written, user(own ? says.callTool(own.path) : says.question)];
  const purpose = own ? "tool-call" : "answer";
  let reply = await trial.model.complete({
    ...options,
    messages: asked,
    tools,
    maxOutputTokens: plan.answerTokens,
    cacheAfter: [asked.length - 1],
    purpose,
  });
  let context = turnOf([...asked, reply.stop === "end" && reply.text.trim() ? reply.message : assistant(says.reply)]);
  let followUp = withQuestion(context, says.followUp);
  if (own) {
    if (reply.stop !== "tool-calls") return undefined;
    const results = toolCallsOf(reply.message).map(
      ({ id }): Message => ({ role: "tool", toolCallId: id, content: own.content }),
    );
    context = turnOf([...asked, reply.message, ...results]);
    // Any user message could make the model drop its reasoning, so the plain request here is the same one again.
    followUp = context;
    reply = await sendTurn(trial.model, context);
  }
  await waitForCache(trial);
  return { nonce, context, followUp, promptTokens: promptTokens(reply.usage) };
}

import { assistant, type Message, system, toolCallsOf, user } from "../../conversation/message.js";
import type { Trial } from "../../models/lab.js";
import { promptTokens } from "../../models/usage.js";
import { drawFrom } from "../../probes/draw.js";
import { AGENT_ROLE, fillerLines, fillerPath, READ_FILE, RUN_COMMAND, readRound } from "../../probes/filler.js";
import { withNonce } from "../nonce.js";
import { type Run, upTo } from "../run.js";
import { sendTurn, type Turn, waitForCache, withQuestion } from "../warming.js";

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

const tools = [READ_FILE, RUN_COMMAND];

/** Gives nothing when the model was to call a tool itself and did not. */
export async function sendFirstTurn(run: Run, trial: Trial, plan: HistoryPlan): Promise<FirstTurn | undefined> {
  const draw = drawFrom(run.seed, "files");
  const files = upTo(plan.files).map((index) => ({
    id: `call_${index}`,
    path: fillerPath(draw),
    content: fillerLines(draw, plan.lines).join("\n"),
  }));
  const own = plan.history === "native" ? files.pop() : undefined;
  const nonce = await trial.nonce();
  const options = run.requestOptions(nonce);
  const written = withNonce(
    [system(AGENT_ROLE), ...files.flatMap(({ id, path, content }) => readRound(id, path, content))],
    nonce,
  );
  const turnOf = (messages: readonly Message[]): Turn => ({ messages, tools, options });
  const asked = [
    ...written,
    user(
      own
        ? `Call ${READ_FILE.name} on ${own.path} now.`
        : "Which of these files would you look at again? Answer in one sentence.",
    ),
  ];
  const purpose = own ? "tool-call" : "answer";
  let reply = await trial.model.complete({
    ...options,
    messages: asked,
    tools,
    maxOutputTokens: plan.answerTokens,
    cacheAfter: [asked.length - 1],
    purpose,
  });
  let context = turnOf([
    ...asked,
    reply.stop === "end" && reply.text.trim() ? reply.message : assistant("I would look at the first one again."),
  ]);
  let followUp = withQuestion(context, "Why that one?");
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

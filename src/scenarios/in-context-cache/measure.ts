import type { Compactor } from "../../compaction/compactor.js";
import type { Fold } from "../../compaction/fold.js";
import { toolCallsOf } from "../../conversation/message.js";
import { countTokens } from "../../conversation/tokens.js";
import { messageOf } from "../../errors.js";
import type { ScenarioRun } from "../../experiment/run.js";
import type { Call, Reply } from "../../models/model.js";
import { asksForTool } from "../../probes/score.js";
import { formatPercent } from "../../text/format.js";
import { maskNonce } from "../../thread/nonce.js";
import { openThread, type ThreadSetup } from "../../thread/thread.js";
import { sendTurn } from "../../thread/turn.js";
import type { Trial } from "../../trials/trials.js";
import { inconclusive, type Judgement } from "../../verdict.js";
import { type FirstTurn, type HistoryPlan, sendFirstTurn } from "./first-turn.js";
import type { ShapeRow } from "./result.js";

export interface ShapeSetup {
  run: ScenarioRun;
  trial: Trial;
  shape: ShapeRow["shape"];
  compactor: Compactor;
  plan: HistoryPlan & Pick<ThreadSetup, "window" | "target"> & { passRatio: number; attempts: number };
}

export const NOT_MEASURED: Omit<ShapeRow, "shape" | "verdict" | "reason"> = {
  unsupported: false,
  attempts: 0,
  firstPromptTokens: null,
  usage: null,
  costUsd: null,
  ratio: null,
  controlRatio: null,
  stop: null,
  toolCalls: 0,
  hasHeading: null,
  reasoningDropped: 0,
  reply: "",
};

const NO_TOOL_CALL = inconclusive("The model did not make the tool call that a native history needs.");

/** DeepSeek also caches the first reply, so more than the first prompt can be read. */
function ratioOf(reply: Reply | undefined, first: FirstTurn): number | null {
  return reply?.cacheReported ? Math.min(1, reply.usage.cacheRead / first.promptTokens) : null;
}

/** A try at a shorter summary is about as long as the first. */
const SAME_REQUEST = 0.9;

/** The calls that carry the most of the conversation, in order: the compaction request and its retries. */
function compactionCalls({ calls }: Fold): Call[] {
  const size = (call: Call): number => countTokens(call.request.messages);
  const largest = Math.max(...calls.map(size));
  return calls.filter((call) => size(call) >= largest * SAME_REQUEST);
}

function misbehaviour({ reply, error }: Call): string | undefined {
  if (!reply) return `was refused: ${messageOf(error)}`;
  if (asksForTool(reply)) return "was answered with a tool call";
  if (reply.stop !== "end") return `did not stop normally (${reply.stop})`;
  return reply.text.trim() === "" ? "was answered with no text" : undefined;
}

/** Gives nothing for a miss, which only a control can judge. */
function judgeAttempt(done: Fold, ratio: number | null, passRatio: number): Judgement | undefined {
  const call = compactionCalls(done).at(-1);
  const wrong = call && misbehaviour(call);
  const read = ratio === null ? "" : ` It read ${formatPercent(ratio)} of the first prompt from the cache.`;
  if (wrong) return { verdict: "fail", reason: `The compaction request ${wrong}.${read}` };
  if (done.error) return { verdict: "fail", reason: `The fold failed: ${done.error}` };
  if (!call) return inconclusive("The compactor sent no request, so there was nothing to measure.");
  if (ratio === null) return inconclusive("The provider reports no cache figures.");
  if (ratio < passRatio) return undefined;
  if (done.outcome !== "folded") return inconclusive(`The fold did not shrink the context.${read}`);
  return {
    verdict: "pass",
    reason: `The compaction request read ${formatPercent(ratio)} of the first prompt from the cache.`,
  };
}

async function judgeMiss(
  { run, trial, plan }: ShapeSetup,
  first: FirstTurn,
  ratio: number,
): Promise<Judgement & Pick<ShapeRow, "controlRatio">> {
  const followUp = async (turn: FirstTurn | undefined): Promise<number | null> =>
    turn ? ratioOf(await sendTurn(trial.model, turn.followUp), turn) : null;
  const hits = (share: number | null): share is number => share !== null && share >= plan.passRatio;
  let controlRatio = await followUp(first);
  // The compaction request may itself have written what the control read, so a hit is confirmed on a fresh nonce.
  if (hits(controlRatio)) controlRatio = await followUp(await sendFirstTurn(run, trial, plan));
  const missed = `The compaction request read ${formatPercent(ratio)} of the first prompt from the cache, under ${formatPercent(plan.passRatio)}`;
  if (!hits(controlRatio))
    return { verdict: "inconclusive", reason: `${missed}, but a plain follow-up missed too.`, controlRatio };
  return {
    verdict: "fail",
    reason: `${missed}, while a plain follow-up read ${formatPercent(controlRatio)}. The request's shape breaks the cache.`,
    controlRatio,
  };
}

/** Measures one shape. Only a miss is tried again, each time with a new nonce. */
export async function measureShape(setup: ShapeSetup, attempts = 1): Promise<ShapeRow> {
  const { run, trial, shape, compactor, plan } = setup;
  const first = await sendFirstTurn(run, trial, plan);
  if (!first) return { ...NOT_MEASURED, shape, attempts, ...NO_TOOL_CALL };
  const { options, ...context } = first.context;
  const conversation = { ...context, begun: { nonce: first.nonce, options }, sendsOwnTurns: true };
  const thread = await openThread(run, trial, { ...conversation, compactor, window: plan.window, target: plan.target });
  const done = await thread.fold();
  // The first: a retry reads what that one wrote, whatever its shape.
  const reply = compactionCalls(done)[0]?.reply;
  const ratio = ratioOf(reply, first);
  const judgement = judgeAttempt(done, ratio, plan.passRatio);
  if (!judgement && attempts < plan.attempts) return measureShape(setup, attempts + 1);
  return {
    ...NOT_MEASURED,
    shape,
    attempts,
    firstPromptTokens: first.promptTokens,
    ratio,
    ...(reply && {
      usage: reply.usage,
      costUsd: reply.costUsd,
      stop: reply.stop,
      toolCalls: toolCallsOf(reply.message).length,
      hasHeading: shape === "own" ? null : reply.text.includes(run.generator.summaries.heading),
      reasoningDropped: done.reasoningDropped + reply.reasoningDropped,
      reply: maskNonce(reply.text, first.nonce),
    }),
    ...(judgement ?? (await judgeMiss(setup, first, ratio ?? 0))),
  };
}

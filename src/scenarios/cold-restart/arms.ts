import type { Compactor } from "../../compaction/compactor.js";
import { contentKey } from "../../conversation/compare.js";
import { assistant, type Message, system, type ToolSpec } from "../../conversation/message.js";
import { Transcript } from "../../conversation/transcript.js";
import { type ScenarioRun, upTo } from "../../experiment/run.js";
import type { RequestOptions } from "../../models/model.js";
import { costOf, sumKnown } from "../../models/prices.js";
import type { ReasoningLevel } from "../../models/profile.js";
import { spendOf } from "../../models/spend.js";
import { missTokens, promptTokens } from "../../models/usage.js";
import { drawFrom } from "../../probes/draw.js";
import type { FoldRow } from "../../thread/fold-row.js";
import { withNonce } from "../../thread/nonce.js";
import { openThread, type ThreadSetup } from "../../thread/thread.js";
import { sendTurn, withQuestion } from "../../thread/turn.js";
import type { Trial } from "../../trials/trials.js";
import type { Resume } from "./result.js";
import type { SeededArm } from "./state.js";

export interface ArmSetup {
  run: ScenarioRun;
  trial: Trial;
  reasoning: ReasoningLevel;
  compactor: Compactor;
  plan: Pick<ThreadSetup, "window" | "target"> & { rounds: number; resultBytes: number; answerTokens: number };
}

export interface ResumedArm {
  resume: Resume;
  requestedAt: number;
  /** The arm's cost without the reply, whose length is noise. */
  inputUsd: number | null;
  fold?: FoldRow;
}

function toolsOf({ run }: ArmSetup): ToolSpec[] {
  return [run.generator.tools.readFile];
}

function optionsFor({ run, reasoning }: ArmSetup, nonce: string): RequestOptions {
  return { ...run.requestOptions(nonce), reasoning };
}

/** Sends the review with one short question, to write the cache. */
export async function seedArm(setup: ArmSetup): Promise<SeededArm> {
  const { run, trial, plan } = setup;
  const { filler, prompts } = run.generator;
  const draw = drawFrom(run.seed, "review");
  const review = upTo(plan.rounds).flatMap((round) =>
    filler.readRound(`call_${round}`, filler.path(draw), filler.code(draw, plan.resultBytes)),
  );
  const nonce = await trial.nonce();
  const opening = {
    messages: withNonce([system(prompts.agentRole), ...review], nonce),
    tools: toolsOf(setup),
    options: optionsFor(setup, nonce),
  };
  const turn = withQuestion(opening, prompts.coldRestart.seed);
  const reply = await sendTurn(trial.model, turn);
  const transcript = new Transcript([...turn.messages, assistant(reply.text.trim() || prompts.coldRestart.seedReply)]);
  return { nonce, lastRequestAt: reply.startedAt, usage: reply.usage, transcript: transcript.toJsonl() };
}

/** Sends a loaded seed's request again, for a simulator that started with an empty cache. */
export async function repeatSeed(setup: ArmSetup, seeded: SeededArm): Promise<SeededArm> {
  const messages = Transcript.fromJsonl(seeded.transcript, "the seed").context.slice(0, -1);
  const reply = await sendTurn(setup.trial.model, {
    messages,
    tools: toolsOf(setup),
    options: optionsFor(setup, seeded.nonce),
  });
  return { ...seeded, lastRequestAt: reply.startedAt };
}

function resultsGone(before: readonly Message[], after: readonly Message[]): number {
  const kept = new Set(after.map(contentKey));
  return before.filter((message) => message.role === "tool" && !kept.has(contentKey(message))).length;
}

/** A summariser's own misses and cost count as the arm's: without them, summarising would look free. */
export async function resumeArm(setup: ArmSetup, seeded: SeededArm, compact: boolean): Promise<ResumedArm> {
  const { run, trial, compactor, plan } = setup;
  const { window, target } = plan;
  const { context } = Transcript.fromJsonl(seeded.transcript, "the seed");
  const begun = { nonce: seeded.nonce, options: optionsFor(setup, seeded.nonce) };
  const conversation = { messages: context, tools: toolsOf(setup), begun, sendsOwnTurns: true };
  const thread = await openThread(run, trial, { ...conversation, compactor, window, target });
  const done = compact ? await thread.fold() : undefined;
  const turn = withQuestion(thread.next, run.generator.prompts.coldRestart.resume);
  const reply = await sendTurn(trial.model, turn, plan.answerTokens);
  const { usage, cacheReported, startedAt } = reply;
  const folding = done?.row.summariser ?? spendOf([], trial.summaryModel);
  const { prices } = trial.model.profile;
  return {
    resume: {
      idleSeconds: (startedAt - seeded.lastRequestAt) / 1000,
      resultsPruned: resultsGone(context, thread.next.messages),
      promptTokens: promptTokens(usage),
      hitTokens: cacheReported ? usage.cacheRead : null,
      missTokens: cacheReported ? missTokens(usage) + missTokens(folding.usage) : null,
      usage,
      costUsd: sumKnown([reply.costUsd, folding.costUsd]),
      answer: reply.text,
    },
    requestedAt: startedAt,
    inputUsd: prices && sumKnown([costOf(prices, { ...usage, output: 0 }, { at: startedAt }), folding.costUsd]),
    fold: done?.row,
  };
}

import { LOOK_BACK } from "../cache/markers.js";
import { usesMarkers } from "../cache/prompt.js";
import type { Compactor } from "../compaction/compactor.js";
import { type Fold, tookEffect } from "../compaction/fold.js";
import { contentKey, sharedPrefixLength } from "../conversation/compare.js";
import { fullTextOf, type Json, type Message, type ToolSpec } from "../conversation/message.js";
import { countText, countTokens } from "../conversation/tokens.js";
import type { Transcript } from "../conversation/transcript.js";
import { type Call, meterModel, type RequestOptions } from "../models/model.js";
import { ratesFor, sumKnown } from "../models/prices.js";
import type { Profile } from "../models/profile.js";
import { type Spend, spendOf } from "../models/spend.js";
import { promptTokens } from "../models/usage.js";
import type { FoldRow } from "../presentation/result.js";
import { type FoldTrace, isOpaque } from "../probes/trace.js";
import { isolated, maskNonce } from "../thread/nonce.js";
import { sendTurn, type Turn, warmedOnDemand, withQuestion } from "../thread/warming.js";
import { maskerOf } from "../trials/masks.js";
import type { Trial } from "../trials/trials.js";
import type { ScenarioRun } from "./run.js";
import { runFold } from "./run-fold.js";

/** What stays the same through one arm of one trial. `window` and `target` are in the provider's tokens. */
export interface FoldSetup {
  run: ScenarioRun;
  trial: Trial;
  nonce: string;
  compactor: Compactor;
  tools: readonly ToolSpec[];
  window: number;
  target: number;
  tokenScale: number;
  timeoutMs: number | undefined;
}

type FoldPricing = Pick<FoldSetup, "run" | "trial" | "nonce" | "tools" | "tokenScale">;

export interface FoldStep {
  fold: number;
  generation: number;
  /** Gets the fold's result, if it takes effect. */
  transcript: Transcript;
  handed: readonly Message[];
  options: RequestOptions;
  state: Json | undefined;
}

export interface MeasuredFold {
  row: FoldRow;
  trace: FoldTrace;
  state: Json | undefined;
  warming: Spend | null;
}

function summaryOf(context: readonly Message[], transcript: Transcript): string {
  const own = new Set(transcript.messages.map(contentKey));
  const written = context.filter((message) => !own.has(contentKey(message)));
  return written.map((message) => fullTextOf(message) || "[an opaque summary]").join("\n");
}

function largestCall(calls: readonly Call[], tokenScale: number): Pick<FoldRow, "largestCall" | "largestCallBudget"> {
  const sizes = calls.map(({ request, reply }) => ({
    largestCall: reply
      ? promptTokens(reply.usage)
      : Math.round(countTokens(request.messages, request.tools) * tokenScale),
    largestCallBudget: request.maxOutputTokens,
  }));
  const total = (size: (typeof sizes)[number]): number => size.largestCall + size.largestCallBudget;
  return sizes.reduce((most, size) => (total(size) > total(most) ? size : most), {
    largestCall: 0,
    largestCallBudget: 0,
  });
}

/** How many leading messages the next turn reads from the cache. A marker finds no entry that is too far behind it. */
function stillCached(before: readonly Message[], after: readonly Message[], profile: Profile): number {
  const shared = sharedPrefixLength(before, after);
  const behind = after.slice(shared).filter(({ role }) => profile.cacheRules === "anthropic" || role !== "assistant");
  return usesMarkers(profile) && behind.length >= LOOK_BACK ? 0 : shared;
}

/** What a provider compacts itself cannot be counted here, so one turn is sent to have it counted. */
async function countOnServer({ run, trial }: FoldPricing, turn: Turn): Promise<number> {
  run.note(
    "Where the provider compacts, the size afterwards is its own count of the next prompt, and all of it is billed as rewritten.",
  );
  return promptTokens((await sendTurn(trial.model, withQuestion(turn, run.generator.prompts.acknowledge))).usage);
}

async function foldWarmed(setup: FoldSetup, step: FoldStep, warmingCalls: Call[]): Promise<Fold> {
  const { trial, tools, tokenScale } = setup;
  const { options, state } = step;
  const summariser = isolated(trial.summaryModel, setup.nonce);
  const context = { messages: step.transcript.context, tools, options };
  const model = warmedOnDemand(summariser, meterModel(trial.model, warmingCalls), context, trial);
  const [window, target] = [Math.floor(setup.window / tokenScale), Math.floor(setup.target / tokenScale)];
  return runFold(setup.run, setup.compactor, {
    messages: step.handed,
    tools,
    options,
    model,
    window,
    target,
    state,
    timeoutMs: setup.timeoutMs,
  });
}

/** Applies a fold to the transcript and prices it, with the cache rewrite that it forces on the next turn. */
export async function priceFold(
  setup: FoldPricing,
  step: Omit<FoldStep, "options" | "state">,
  done: Fold,
): Promise<Pick<MeasuredFold, "row" | "trace">> {
  const { trial, tools, tokenScale, nonce } = setup;
  const { transcript, handed } = step;
  const scaled = (messages: readonly Message[]): number => Math.round(countTokens(messages) * tokenScale);
  const before = transcript.context;
  if (tookEffect(done)) transcript.fold(done.messages);
  const context = transcript.context;
  const trace = {
    fold: step.fold,
    handed,
    shown: done.calls.flatMap((call) => call.request.messages),
    context,
    options: done.options,
  };
  const summary = tookEffect(done) ? summaryOf(context, transcript) : "";

  // A summary is as long as its model made it: only the log's own text is scaled.
  const overcount = Math.round(countText(summary) * (tokenScale - 1));
  let tokensAfter = scaled(context) - overcount;
  let rewriteTokens = Math.max(0, scaled(context.slice(stillCached(before, context, trial.model.profile))) - overcount);
  let { outcome } = done;
  if (isOpaque(trace) && (tookEffect(done) || (outcome === "declined" && done.options.clearToolResults))) {
    tokensAfter = await countOnServer(setup, { messages: context, tools, options: done.options });
    rewriteTokens = tokensAfter;
    outcome = tokensAfter < scaled(handed) ? "folded" : "not-smaller";
  }
  const { prices } = trial.model.profile;
  const rates = prices && ratesFor(prices, tokensAfter, done.calls.at(-1)?.reply?.startedAt);
  const rewriteUsd = rates && rewriteTokens * (rates.cacheWrite - rates.cacheRead);
  const summariser = spendOf(done.calls, trial.summaryModel);
  const row: FoldRow = {
    fold: step.fold,
    generation: step.generation,
    transcriptTokens: scaled(transcript.messages),
    tokensBefore: scaled(handed),
    tokensAfter,
    summariser,
    ...largestCall(done.calls, tokenScale),
    rewriteTokens,
    rewriteUsd,
    costUsd: sumKnown([summariser.costUsd, rewriteUsd]),
    outcome,
    ...(done.error && { error: maskNonce(done.error, nonce) }),
    reasoningDropped: done.calls.reduce(
      (sum, call) => sum + (call.reply?.reasoningDropped ?? 0),
      done.reasoningDropped,
    ),
    summary: maskerOf(setup.run.options.masks ?? [])(maskNonce(summary, nonce)),
  };
  return { row, trace };
}

export async function measureFold(setup: FoldSetup, step: FoldStep): Promise<MeasuredFold> {
  const warmingCalls: Call[] = [];
  const done = await foldWarmed(setup, step, warmingCalls);
  return {
    ...(await priceFold(setup, step, done)),
    state: done.state,
    warming: warmingCalls.length > 0 ? spendOf(warmingCalls, setup.trial.model) : null,
  };
}

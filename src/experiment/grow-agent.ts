import { countTokens } from "../conversation/tokens.js";
import { Transcript } from "../conversation/transcript.js";
import { InputError } from "../errors.js";
import { type Model, type ModelRequest, type RequestOptions, wrapModel } from "../models/model.js";
import { isFault, isOverflow } from "../models/model-error.js";
import { spendOf } from "../models/spend.js";
import { AgentConversation } from "../subjects/agent/conversation.js";
import { type AgentFold, asFold, keptFrom } from "../subjects/agent/folds.js";
import type { AgentSubject } from "../subjects/agent/subject.js";
import { type ConversationBill, TurnMeter } from "../thread/bill.js";
import { isolated, withNonce } from "../thread/nonce.js";
import { warmedOnDemand } from "../thread/warming.js";
import { maskStrings, replayMasker } from "../trials/masks.js";
import type { Trial } from "../trials/trials.js";
import { turnsOf } from "./agent-script.js";
import type { Checkpoint, GrowthPlan } from "./growth.js";
import { priceFold } from "./measure-fold.js";
import type { ScenarioRun } from "./run.js";
import type { Script } from "./script.js";

const TIMEOUT_MS = 120_000;
/** Shows the result of a fold that an agent makes after its last reply. */
const CLOSING_TURN = { message: "That is all for now.", replies: [{ text: "Understood.", files: [] }] };

/** The real model, with the agent's context in its cache, as real turns would have left it. */
function summariserAfter(last: ModelRequest, trial: Trial, nonce: string, given: RequestOptions): Model {
  const options = { ...given, reasoning: last.reasoning ?? given.reasoning };
  const turn = { messages: withNonce(last.messages, nonce), tools: last.tools ?? [], options };
  const model = isolated(warmedOnDemand(trial.summaryModel, trial.model, turn, trial), nonce);
  // An agent's own cache key is new in every run.
  return wrapModel(model, (request, send) => send({ ...request, cacheKey: request.cacheKey && options.cacheKey }));
}

/** `grow` for a whole agent, which holds the conversation and decides when to fold. */
export async function growAgent(
  run: ScenarioRun,
  trial: Trial,
  { plan, script, subject }: { plan: GrowthPlan; script: Script; subject: AgentSubject },
  reached: (checkpoint: Checkpoint) => void,
): Promise<ConversationBill> {
  const nonce = await trial.nonce();
  const { window, target, compactorTimeoutMs: timeoutMs = TIMEOUT_MS } = plan;
  const turns = script.generations.flatMap((exchanges, index) =>
    turnsOf(exchanges.flat()).map((turn) => ({ turn, generation: index + 1 })),
  );
  const options = run.requestOptions(nonce);
  // On a replay the trial's clock shows the day of the recording, which a recorded summary may quote.
  const mask = replayMasker(plan.masks, [trial.clock.now()]);
  let fault: Error | undefined;
  const agent: AgentConversation = new AgentConversation({
    ...subject,
    ...{ window, options, mask, timeoutMs, timeoutOption: "compactorTimeoutMs" },
    modelName: trial.summaryModel.profile.name,
    summariser: (last) =>
      wrapModel(summariserAfter(last, trial, nonce, options), (request, send) =>
        send(request).catch((error) => {
          // The agent would swallow a provider's fault, which must never pass for a lost fact.
          if (isFault(error) && !request.signal?.aborted) {
            fault ??= error;
            agent.stop(error.message);
          }
          throw error;
        }),
      ),
  });
  const { history } = agent;
  let folds = 0;

  async function measure(fold: AgentFold, generation: number, meter: TurnMeter, error?: string): Promise<void> {
    const { tools, calls } = fold;
    // Under the masks, so that a replay gives the same figures and summaries.
    const { before, messages } = maskStrings({ before: fold.before, messages: fold.messages }, mask);
    const done = { ...asFold({ ...fold, before, messages }), options };
    if (error) Object.assign(done, { error, outcome: isOverflow(calls.at(-1)?.error) ? "overflow" : "failed" });
    const step = { fold: ++folds, generation, transcript: new Transcript(before), handed: before };
    const { row, trace } = await priceFold({ run, trial, nonce, tools, tokenScale: 1 }, step, done);
    meter.addCalls(row.summariser);
    if (!error) meter.addFold(row);
    const scripted = history.scripted.slice(0, Math.min(fold.scripted, script.generations.flat(2).length));
    reached({
      row: { ...row, transcriptTokens: countTokens(scripted), turn: meter.bill.turns, target },
      trace: { ...trace, handed: fold.before, context: withNonce(fold.messages, nonce) },
      length: scripted.length,
      agent: { tools, tailAt: keptFrom(scripted, fold.messages) },
    });
  }

  try {
    const unusable = await agent.begin();
    if (unusable) throw new InputError(unusable.message);
    const tools = history.last.tools ?? [];
    const meter = new TurnMeter({ profile: trial.model.profile, prompt: [], tools, tokenScale: 1, window });
    for (const { turn, generation } of [...turns, { turn: CLOSING_TURN, generation: script.generations.length }]) {
      if (turn === CLOSING_TURN && history.recentCalls.length === 0) break;
      run.host.progress(`the agent's turn ${agent.turns} of ${turns.length}`);
      const problem = await agent.turn(turn);
      if (fault) throw fault;
      for (const { tokens, reply, fold } of agent.steps) {
        if (fold) await measure(fold, generation, meter);
        meter.resize(tokens);
        meter.append([reply], generation);
      }
      if (!problem) continue;
      if (history.recentCalls.length === 0) throw new InputError(problem.message);
      await measure(history.brokenFold(agent.turns), generation, meter, problem.message);
      return meter.bill;
    }
    meter.addCalls(spendOf(history.calls, trial.summaryModel));
    return meter.bill;
  } finally {
    await agent.close();
  }
}

import { type Message, systemPromptLength } from "../conversation/message.js";
import { InputError } from "../errors.js";
import { type Model, type ModelRequest, type RequestOptions, wrapModel } from "../models/model.js";
import { isFault, isOverflow } from "../models/model-error.js";
import { AgentConversation } from "../subjects/agent/conversation.js";
import type { AgentFold } from "../subjects/agent/folds.js";
import type { AgentRequest } from "../subjects/agent/request.js";
import type { ScriptedTurn } from "../subjects/agent/script.js";
import type { AgentSubject } from "../subjects/agent/subject.js";
import { maskStrings, replayMasker } from "../trials/masks.js";
import type { Trial } from "../trials/trials.js";
import { AgentRecovery } from "./agent-recovery.js";
import type { CacheMarkers } from "./markers.js";
import { isolated, withNonce } from "./nonce.js";
import { recordAgentFold } from "./record.js";
import type { ThreadRun } from "./run.js";
import type { Thread, ThreadFold } from "./thread.js";
import { type Turn, warmedOnDemand } from "./turn.js";

const TIMEOUT_MS = 120_000;
/** Shows the result of a fold that an agent makes after its last reply. */
const CLOSING_TURN = { message: "That is all for now.", replies: [{ text: "Understood.", files: [] }] };

export interface AgentPlay {
  subject: AgentSubject;
  turns: readonly { turn: ScriptedTurn; generation: number }[];
  window: number;
  target: number;
  progress(text: string): void;
  /** Gets each fold, with the messages that had been scripted before it. */
  reached(fold: ThreadFold, scripted: readonly Message[]): void;
  /** Runs after the last turn, while the agent can still run the folds' `fetchTools`. */
  played(): Promise<void>;
}

/** The real model, with the agent's context in its cache, as real turns would have left it. */
function summariserAfter(last: ModelRequest, trial: Trial, nonce: string, given: RequestOptions): Model {
  const options = { ...given, reasoning: last.reasoning ?? given.reasoning };
  const turn = { messages: withNonce(last.messages, nonce), tools: last.tools ?? [], options };
  const model = isolated(warmedOnDemand(trial.summaryModel, trial.model, turn, trial), nonce);
  // An agent's own cache key is new in every run.
  return wrapModel(model, (request, send) => send({ ...request, cacheKey: request.cacheKey && options.cacheKey }));
}

/** The markers of a request, as a rule for others: on the system prompt as they are, and else as far from the end. */
function markersLike({ messages: own, cacheAfter }: ModelRequest): CacheMarkers {
  if (!cacheAfter) return "none";
  return (messages) =>
    cacheAfter.map((index) => (index < systemPromptLength(own) ? index : index + messages.length - own.length));
}

/** Plays scripted turns to a whole agent, which holds the conversation itself. `thread` bills its requests and folds. */
export async function playAgent(run: ThreadRun, trial: Trial, thread: Thread, play: AgentPlay): Promise<void> {
  const { subject, turns, window, progress, reached } = play;
  const { masks, cacheMarkers, compactorTimeoutMs: timeoutMs = TIMEOUT_MS } = run.options;
  const { options } = thread.next;
  // On a replay the trial's clock shows the day of the recording, which a recorded summary may quote.
  const mask = replayMasker(masks, [trial.clock.now()]);
  let fault: Error | undefined;
  const agent: AgentConversation = new AgentConversation({
    ...subject,
    ...{ window, options, mask, timeoutMs, timeoutOption: "compactorTimeoutMs" },
    plainGateway: run.generator.version < 3,
    modelName: trial.summaryModel.profile.name,
    onFold: run.beforeWorkspaces ? undefined : (fold) => recovery.noteFold(fold),
    summariser: (last) =>
      wrapModel(summariserAfter(last, trial, thread.nonce, options), (request, send) =>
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
  const recovery: AgentRecovery = new AgentRecovery(agent, subject, mask, (text) => run.note(text));
  let latest = thread.next;

  /** Figures are taken under the masks, so that a replay gives the same ones. */
  function turnOf({ api, request }: AgentRequest): Turn {
    const { messages, tools = [], reasoning, toolChoice, cacheKey } = request;
    // Markers that were written for another API say nothing of how the agent would use this one.
    const markers = api === trial.model.profile.api && !cacheMarkers ? markersLike(request) : undefined;
    return { messages: maskStrings(messages, mask), tools, options: { reasoning, toolChoice, cacheKey }, markers };
  }

  async function addFold(seen: AgentFold, next: Turn, error?: string): Promise<void> {
    const before = { ...latest, messages: maskStrings(seen.before, mask) };
    const record = { ...recordAgentFold({ ...seen, before: before.messages, messages: next.messages }, play), options };
    if (error) Object.assign(record, { error, outcome: isOverflow(seen.calls.at(-1)?.error) ? "overflow" : "failed" });
    const { stored, fetchTools } = await recovery.storeOf(seen);
    const around = { before, next, conversation: before.messages, warming: [], fetchTools };
    const fold = await thread.addFold({ ...record, stored }, around);
    const asked = { messages: withNonce(seen.messages, thread.nonce), tools: seen.tools, options };
    reached(
      { ...fold, before: seen.before, messages: seen.messages, next: asked },
      history.scripted.slice(0, seen.scripted),
    );
  }

  async function playTurns(): Promise<void> {
    const unusable = await agent.begin();
    if (unusable) throw new InputError(unusable.message);
    recovery.checkTools();
    for (const { turn, generation } of [...turns, { turn: CLOSING_TURN, generation: turns.at(-1)?.generation ?? 1 }]) {
      if (turn === CLOSING_TURN && history.recentCalls.length === 0) break;
      progress(`the agent's turn ${agent.turns} of ${turns.length}`);
      thread.generation = generation;
      const problem = await agent.turn(turn);
      if (fault) throw fault;
      for (const { request, reply, fold } of agent.steps) {
        const sent = turnOf(request);
        if (fold) await addFold(fold, sent);
        thread.addTurn(sent, reply);
        latest = sent;
      }
      if (!problem) continue;
      if (history.recentCalls.length === 0) throw new InputError(problem.message);
      const broken = history.brokenFold(agent.turns);
      return await addFold(broken, { ...latest, messages: maskStrings(broken.messages, mask) }, problem.message);
    }
    thread.addCalls(history.calls);
  }

  try {
    await playTurns();
    await play.played();
  } finally {
    await agent.close();
  }
}

import { countTokens } from "../../conversation/tokens.js";
import type { Model } from "../../models/model.js";
import { AgentConversation, type ConversationSetup } from "../../subjects/agent/conversation.js";
import type { AgentFold } from "../../subjects/agent/folds.js";
import type { AgentRequest } from "../../subjects/agent/request.js";
import type { ScriptedTurn } from "../../subjects/agent/script.js";
import type { TurnProblem } from "../../subjects/agent/turn.js";
import { recordAgentFold } from "../../thread/record.js";
import { FOLDS_IN_A_ROW } from "../growth.js";
import type { CheckedAgentFold, FoldJob } from "../record.js";
import { defaultTarget } from "../settings.js";
import { perfectSummariser } from "../summariser.js";
import { type AgentStore, storeAt } from "./store.js";
import { STEP, STEPS_A_TURN, TurnWriter } from "./turn-writer.js";

export interface AgentSettings extends Pick<ConversationSetup, "launch" | "tool" | "window" | "timeoutMs"> {
  replyTemplate: string;
  maxOutput?: number;
  maxCacheLoss?: number;
}

/** What an agent did in one conversation with a summariser that never fails. */
export interface ObservedAgent {
  settings: AgentSettings;
  requests: AgentRequest[];
  folds: CheckedAgentFold[];
  /** Whether it summarised only once there was nothing to prune. */
  talked: boolean;
  /** Whether it folds, and goes on, within a long tool loop. */
  foldsInLoop: boolean;
  problem?: TurnProblem;
  warnings: string[];
}

/** A request of up to this many windows is answered, so that a late trigger does not hide other faults. */
const REFUSED_PAST = 1.5;
/** After this many windows of work with no summary, the bulk moves into the replies, which cannot be pruned. */
const TALKS_AFTER = 2;
/** A conversation ends after this many windows of work. */
export const MOST_WORK = 6;

export function summarisedFolds<Fold extends Pick<AgentFold, "calls">>(folds: readonly Fold[]): Fold[] {
  return folds.filter(({ calls }) => calls.length > 0);
}

const stores = new WeakMap<AgentFold, AgentStore>();

export function recordsOf(folds: readonly AgentFold[], window: number, job: FoldJob = {}): CheckedAgentFold[] {
  const limits = { window, target: defaultTarget(window) };
  return folds.map((fold, index) => ({
    ...recordAgentFold(fold, limits),
    ...stores.get(fold),
    job,
    place: { ...fold, number: index + 1 },
  }));
}

function withLaterRequests(folds: CheckedAgentFold[], requests: readonly AgentRequest[]): CheckedAgentFold[] {
  // A request that was refused for its size is not part of the conversation.
  const working = requests.filter(
    ({ kind, tokens }) => kind === "working" && tokens <= (folds[0]?.window ?? 0) * REFUSED_PAST,
  );
  return folds.map((fold, index) => {
    const until = folds[index + 1]?.place.request ?? Number.POSITIVE_INFINITY;
    const later = working.filter(({ number }) => number > fold.place.request && number < until);
    return { ...fold, laterRequests: later.map(({ number, request: { messages } }) => ({ number, messages })) };
  });
}

// An agent's sizes are those of whole requests, tools included, because that is what its trigger counts.
export const sizeBefore = ({ before, tools }: Pick<AgentFold, "before" | "tools">): number =>
  countTokens(before, tools);
export const sizeAfter = ({ messages, tools }: Pick<AgentFold, "messages" | "tools">): number =>
  countTokens(messages, tools);

/** A turn that ends early through a misread request loses nothing here: the next one goes on from it. */
export async function play(agent: AgentConversation, turn: ScriptedTurn): Promise<TurnProblem | undefined> {
  const problem = await agent.turn(turn);
  return problem?.kind === "misread" ? undefined : problem;
}

/** Opens a conversation for as long as `use` runs. */
export async function converse<T>(
  settings: AgentSettings,
  model: Model,
  use: (agent: AgentConversation, work: TurnWriter, requests: AgentRequest[]) => Promise<T>,
): Promise<T> {
  const work = new TurnWriter(settings.window);
  const requests: AgentRequest[] = [];
  let store: AgentStore | undefined;
  const agent = new AgentConversation({
    ...settings,
    modelName: model.profile.name,
    summariser: () => model,
    refusesPast: settings.window * REFUSED_PAST,
    timeoutOption: "--timeout",
    async onFold(fold, scratch) {
      store = await storeAt(fold, scratch, store);
      stores.set(fold, store);
    },
    onRequest(request) {
      requests.push(request);
      if (request.kind === "working") work.parallel = request.body.parallel_tool_calls !== false;
    },
  });
  try {
    return await use(agent, work, requests);
  } finally {
    await agent.close();
  }
}

const NO_FOLD_IN_LOOP =
  "The agent compacted only between turns. If it never compacts within one, a long tool loop will overflow.";
const ONLY_PRUNES = "The agent only prunes tool results. A conversation with its bulk elsewhere overflowed the window.";

/** One turn that reads until `done`. For an agent that has yet to fold in mid-turn, it ends before the window is full. */
async function longTurn(
  agent: AgentConversation,
  work: TurnWriter,
  seen: ObservedAgent,
  done: () => boolean,
): Promise<void> {
  const { folds } = agent.history;
  const {
    requests,
    settings: { window },
  } = seen;
  const highest = Math.min(Math.max(...folds.map(sizeBefore)), window * (1 - 2 * STEP));
  const inLoop = (): boolean => folds.some(({ midTurn }) => midTurn);
  const overdue = (): boolean => !inLoop() && (requests.at(-1)?.tokens ?? 0) >= highest;
  const problem = await play(
    agent,
    work.turn(() => done() || overdue()),
  );
  const gaveUp = problem?.kind === "left-early" || problem?.kind === "crashed";
  if (gaveUp && agent.history.recentCalls.length === 0 && agent.steps.length > STEPS_A_TURN) {
    seen.warnings.push(`A long tool loop was not finished, as if the agent limits its steps. ${problem.message}`);
    return;
  }
  Object.assign(seen, { problem, foldsInLoop: inLoop() });
  if (!problem && !inLoop()) seen.warnings.push(NO_FOLD_IN_LOOP);
}

/** Short turns up to the second fold, then one long tool loop, then short turns again, up to the fifth summary. */
export function observe(settings: AgentSettings): Promise<ObservedAgent> {
  const { window, replyTemplate } = settings;
  const model = perfectSummariser(window, replyTemplate, { padTo: window / 40 });
  return converse(settings, model, async (agent, work, requests) => {
    const { folds } = agent.history;
    const seen: ObservedAgent = { settings, requests, folds: [], talked: false, foldsInLoop: false, warnings: [] };
    const summaries = (): number => summarisedFolds(folds).length;
    const enough = (): boolean => summaries() >= FOLDS_IN_A_ROW || work.tokens >= window * MOST_WORK;
    const needsTalk = (): boolean => !work.talks && summaries() === 0 && work.tokens >= window * TALKS_AFTER;
    let looped = false;
    let beforeTalk: { requests: AgentRequest[]; folds: AgentFold[] } | undefined;
    seen.problem = await agent.begin();
    while (!seen.problem && !enough()) {
      // A summary that lists new facts would grow with good reason.
      work.writer.plantsFacts = summaries() < 2;
      if (needsTalk()) {
        beforeTalk = { requests: [...requests], folds: [...folds] };
        work.talks = seen.talked = true;
      }
      if (!looped && folds.length >= 2) {
        looped = true;
        await longTurn(agent, work, seen, () => enough() || needsTalk());
      } else seen.problem = await play(agent, work.turn());
    }
    if (seen.problem?.kind !== "overflowed" || !beforeTalk?.folds.length || summaries() > 0)
      return { ...seen, folds: withLaterRequests(recordsOf(folds, window), requests) };
    // An agent that only prunes answers only for tool results, so the part with the long replies is left out.
    seen.warnings.push(ONLY_PRUNES);
    return {
      ...seen,
      ...beforeTalk,
      folds: withLaterRequests(recordsOf(beforeTalk.folds, window), beforeTalk.requests),
      problem: undefined,
    };
  });
}

/** Whether the conversation ended early. An overflow does not count, since `fits-window` reports it as a fault. */
export const brokeOff = ({ problem }: ObservedAgent): boolean => problem !== undefined && problem.kind !== "overflowed";

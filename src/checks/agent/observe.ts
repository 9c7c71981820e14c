import { countTokens } from "../../conversation/tokens.js";
import type { Model } from "../../models/model.js";
import { AgentConversation, type ConversationSetup } from "../../subjects/agent/conversation.js";
import type { AgentFold } from "../../subjects/agent/folds.js";
import type { AgentRequest } from "../../subjects/agent/request.js";
import type { ScriptedTurn } from "../../subjects/agent/script.js";
import type { TurnProblem } from "../../subjects/agent/turn.js";
import { FOLDS_IN_A_ROW } from "../growth.js";
import { perfectSummariser } from "../summariser.js";
import { STEP, STEPS_A_TURN, Work } from "./work.js";

export interface AgentSettings extends Pick<ConversationSetup, "launch" | "tool" | "window" | "timeoutMs"> {
  replyTemplate: string;
}

/** What an agent did in one conversation with a summariser that never fails. */
export interface Observation {
  requests: AgentRequest[];
  folds: AgentFold[];
  /** Whether it summarised only once there was nothing to prune. */
  talked: boolean;
  /** Whether it folds, and goes on, within a long tool loop. */
  foldsInLoop: boolean;
  problem?: TurnProblem;
  warnings: string[];
}

// In windows. A late trigger is let through up to the first, so that it does not hide other faults.
const REFUSED_PAST = 1.5;
const TALKS_AFTER = 2;
export const MOST_WORK = 6;

export function summarisedFolds(folds: readonly AgentFold[]): AgentFold[] {
  return folds.filter(({ calls }) => calls.length > 0);
}

export const sizeBefore = ({ before, tools }: AgentFold): number => countTokens(before, tools);
export const sizeAfter = ({ messages, tools }: AgentFold): number => countTokens(messages, tools);

/** A turn that ends early through a misread request loses nothing here: the next one goes on from it. */
export async function play(agent: AgentConversation, turn: ScriptedTurn): Promise<TurnProblem | undefined> {
  const problem = await agent.turn(turn);
  return problem?.kind === "misread" ? undefined : problem;
}

/** Opens a conversation for as long as `use` runs. */
export async function converse<T>(
  settings: AgentSettings,
  model: Model,
  use: (agent: AgentConversation, work: Work, requests: AgentRequest[]) => Promise<T>,
): Promise<T> {
  const work = new Work(settings.window);
  const requests: AgentRequest[] = [];
  const agent = new AgentConversation({
    ...settings,
    modelName: model.profile.name,
    summariser: () => model,
    refusesPast: settings.window * REFUSED_PAST,
    timeoutOption: "--timeout",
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
  "The agent folded only between turns. If it never folds within one, a long tool loop will overflow.";
const ONLY_PRUNES = "The agent only prunes tool results. A conversation with its bulk elsewhere overflowed the window.";

/** One turn that reads until `done`. For an agent that has yet to fold in mid-turn, it ends before the window is full. */
async function longTurn(
  agent: AgentConversation,
  work: Work,
  seen: Observation,
  window: number,
  done: () => boolean,
): Promise<void> {
  const { folds, requests } = seen;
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
export function observe(settings: AgentSettings): Promise<Observation> {
  const { window, replyTemplate } = settings;
  const model = perfectSummariser(window, replyTemplate, { padTo: window / 40 });
  return converse(settings, model, async (agent, work, requests) => {
    const { folds } = agent.history;
    const seen: Observation = { requests, folds, talked: false, foldsInLoop: false, warnings: [] };
    const summaries = (): number => summarisedFolds(folds).length;
    const enough = (): boolean => summaries() >= FOLDS_IN_A_ROW || work.tokens >= window * MOST_WORK;
    const needsTalk = (): boolean => !work.talks && summaries() === 0 && work.tokens >= window * TALKS_AFTER;
    let looped = false;
    let beforeTalk: Pick<Observation, "requests" | "folds"> | undefined;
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
        await longTurn(agent, work, seen, window, () => enough() || needsTalk());
      } else seen.problem = await play(agent, work.turn());
    }
    const onlyPrunes = seen.problem?.kind === "overflowed" && beforeTalk?.folds.length && summaries() === 0;
    return onlyPrunes
      ? { ...seen, ...beforeTalk, problem: undefined, warnings: [...seen.warnings, ONLY_PRUNES] }
      : seen;
  });
}

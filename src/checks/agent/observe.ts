import { countTokens } from "../../conversation/tokens.js";
import type { Model } from "../../models/model.js";
import { AgentConversation, type AgentSetup } from "../../subjects/agent/conversation.js";
import type { AgentFold } from "../../subjects/agent/folds.js";
import type { AgentRequest } from "../../subjects/agent/request.js";
import type { ScriptedTurn } from "../../subjects/agent/script.js";
import type { TurnProblem } from "../../subjects/agent/turn.js";
import { FOLDS_IN_A_ROW } from "../growth.js";
import { perfectSummariser } from "../summariser.js";
import { STEP, Work } from "./work.js";

export interface AgentSettings extends Pick<AgentSetup, "launch" | "tool" | "window" | "timeoutMs"> {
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

/** Short turns up to the second fold, then one long tool loop, then whichever works, up to the fifth summary. */
export function observe(settings: AgentSettings): Promise<Observation> {
  const { window, replyTemplate } = settings;
  const model = perfectSummariser(window, replyTemplate, { padTo: window / 40 });
  return converse(settings, model, async (agent, work, requests) => {
    const { folds } = agent.history;
    const warnings: string[] = [];
    const enough = (): boolean => summarisedFolds(folds).length >= FOLDS_IN_A_ROW || work.tokens >= window * MOST_WORK;
    let problem = await agent.begin();
    let loop: "untried" | "folds" | "ended" = "untried";
    let beforeTalk: { requests: number; folds: number } | undefined;

    async function longTurn(): Promise<void> {
      const earlier = folds.length;
      const highest = Math.max(...folds.map(({ before, tools }) => countTokens(before, tools)));
      const overdue = (): boolean =>
        folds.length === earlier && (agent.steps.at(-1)?.tokens ?? 0) >= Math.min(highest, window * (1 - 2 * STEP));
      const pruning = (): boolean => summarisedFolds(folds).length === 0 && work.tokens >= window * TALKS_AFTER;
      const inLoop = (): boolean => folds.some(({ midTurn }) => midTurn);
      problem = await play(
        agent,
        work.turn(() => enough() || pruning() || (!inLoop() && overdue())),
      );
      loop = inLoop() ? "folds" : "ended";
      if (
        problem &&
        agent.history.recentCalls.length === 0 &&
        (problem.kind === "left-early" || problem.kind === "crashed")
      ) {
        warnings.push(`A long tool loop was not finished, as if the agent limits its steps. ${problem.message}`);
        [problem, loop] = [undefined, "ended"];
      } else if (!problem && !inLoop()) {
        warnings.push(
          "The agent folded only between turns. If it never folds within one, a long tool loop will overflow.",
        );
      }
    }

    while (!problem && !enough()) {
      // A summary that lists new facts would grow with good reason.
      work.writer.plantsFacts = summarisedFolds(folds).length < 2;
      if (summarisedFolds(folds).length === 0 && work.tokens >= window * TALKS_AFTER) {
        beforeTalk ??= { requests: requests.length, folds: folds.length };
        work.talks = true;
      }
      const ready =
        summarisedFolds(folds).length >= 2 || (folds.length >= 2 && summarisedFolds(folds).length === 0 && !work.talks);
      if (loop === "untried" && ready) await longTurn();
      else problem = await play(agent, work.turn());
    }
    const observed = {
      requests,
      folds,
      talked: work.talks,
      foldsInLoop: (loop as string) === "folds",
      problem,
      warnings,
    };
    if (problem?.kind !== "overflowed" || !beforeTalk?.folds || summarisedFolds(folds).length > 0) return observed;
    warnings.push("The agent only prunes tool results. A conversation with its bulk elsewhere overflowed the window.");
    const kept = { requests: requests.slice(0, beforeTalk.requests), folds: folds.slice(0, beforeTalk.folds) };
    return { ...observed, ...kept, problem: undefined };
  });
}

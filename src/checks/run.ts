import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import type { Compactor } from "../compaction/compactor.js";
import { type Fold, fold, tookEffect } from "../compaction/fold.js";
import { MAX_FOLD_CALLS, TOO_MANY_CALLS } from "../compaction/limits.js";
import { type Message, toolCallsOf } from "../conversation/message.js";
import { type Call, meterModel, wrapModel } from "../models/model.js";
import { answered } from "../subjects/answered.js";
import type { CheckSettings } from "./options.js";
import { type Behaviour, perfectSummariser } from "./summariser.js";
import { continued } from "./usage.js";
import { TOOLS, tool } from "./writer.js";

/** What one fold is given. */
export interface FoldJob {
  /** The whole conversation, or what follows the result of `after`. */
  added?: readonly Message[];
  /** The fold whose messages and state this one goes on from. */
  after?: CheckedFold;
  behaviour?: Behaviour;
  /** In place of half the window. */
  target?: number;
  /** Where a conversation that is not a fixed one comes from. */
  origin?: string;
}

/** One fold of the compactor under check. */
export interface CheckedFold extends Fold, FoldJob {
  before: readonly Message[];
  behaviour: Behaviour;
  /** The compactor was still at work when its time or its calls ran out. */
  timedOut: boolean;
  /** Not started, because an earlier fold hung. */
  untried?: boolean;
  endedAt: number;
  durationMs: number;
}

export type RigSettings = CheckSettings & { target: number };

export type Runner = (job: FoldJob) => Promise<CheckedFold>;

/** A fold that goes on this long after a bad reply is waiting to retry. */
const BACK_OFF_MS = 400;
const TIMEOUT_OPTION = "--timeout (timeoutMs)";

/** Whether the compactor returned other messages, valid or not. */
export function happened(run: CheckedFold): boolean {
  return tookEffect(run) || run.outcome === "invalid";
}

/** Ours, and any other that the conversation calls. */
export function toolsOf(messages: readonly Message[]): typeof TOOLS {
  const names = new Set(messages.flatMap(toolCallsOf).map(({ name }) => name));
  for (const { name } of TOOLS) names.delete(name);
  return [...TOOLS, ...[...names].map((name) => tool(name, "One of the agent's tools.", "path"))];
}

function contextOf({ after, added = [] }: FoldJob): Message[] {
  return continued(after?.messages ?? [], added, TOOLS);
}

async function runOnce(
  compactor: Compactor,
  settings: RigSettings,
  job: FoldJob,
  onBadReply: () => void,
): Promise<CheckedFold> {
  const { window, replyTemplate, timeoutMs } = settings;
  const { after, behaviour = {}, target = settings.target } = job;
  const before = contextOf(job);
  const calls: Call[] = [];
  const summariser = perfectSummariser(window, replyTemplate, behaviour);
  const startedAt = Date.now();
  let over = false;
  let giveUp: (error: Error) => void;
  const looped = new Promise<never>((_, reject) => {
    giveUp = reject;
  });
  // The compactor gets a model that `fold` does not watch. So a staged 500 is not taken for a broken run, and
  // the time limit holds for the whole fold, however often it retries.
  const model = wrapModel(meterModel(summariser, calls), async (request, send) => {
    if (!over && calls.length >= MAX_FOLD_CALLS) giveUp(new Error(TOO_MANY_CALLS));
    if (over || calls.length >= MAX_FOLD_CALLS) return new Promise<never>(() => {});
    const reply = send({ ...request, messages: [...request.messages] });
    reply.then((given) => answered({ request, reply: given }) || onBadReply(), onBadReply);
    return reply;
  });
  const request = {
    messages: before,
    tools: toolsOf(before),
    options: {},
    model: summariser,
    window,
    target,
    state: after?.state,
  };
  const result = await fold(
    (input) => Promise.race([compactor({ ...input, model: { ...model, warn: input.model.warn } }), looped]),
    {
      ...request,
      timeoutMs,
      timeoutOption: TIMEOUT_OPTION,
    },
  );
  over = true;
  if (result.limit && calls.length > 0) {
    const spent = `${timeoutMs / 1000} s and ${calls.length} summariser calls`;
    result.error = `The compactor was not done after ${spent}. ${TIMEOUT_OPTION} allows more.`;
  }
  const timedOut = result.outcome === "failed" && (result.limit !== undefined || calls.length >= MAX_FOLD_CALLS);
  const endedAt = Date.now();
  return { ...job, ...result, calls, before, behaviour, timedOut, endedAt, durationMs: endedAt - startedAt };
}

/**
 * Folds one at a time, since a script may use a fixed scratch file. Only a compactor that is backing off lets the
 * next fold start. After a hang nothing more is started, so that the time limit is not paid for every fold.
 */
export function createRunner(compactor: Compactor, settings: RigSettings): Runner {
  const inTurn = pLimit(1);
  let hang: CheckedFold | undefined;
  const untried = (hung: CheckedFold, job: FoldJob): CheckedFold => {
    const before = contextOf(job);
    return { ...hung, after: undefined, behaviour: {}, ...job, before, messages: before, calls: [], untried: true };
  };
  return (job) =>
    new Promise((resolve, reject) => {
      inTurn(() => {
        if (hang) return resolve(untried(hang, job));
        return new Promise<void>((release) => {
          const releaseSoon = (): unknown => sleep(BACK_OFF_MS, undefined, { ref: false }).then(release);
          runOnce(compactor, settings, job, releaseSoon)
            .then((run) => {
              if (run.timedOut && run.calls.every((call) => call.reply) && !run.behaviour.fails) hang = run;
              resolve(run);
            }, reject)
            .finally(release);
        });
      });
    });
}

import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import type { Compactor } from "../compaction/compactor.js";
import { type Fold, fold, tookEffect } from "../compaction/fold.js";
import type { Json, Message } from "../conversation/message.js";
import { type Call, meterModel, wrapModel } from "../models/model.js";
import { type Behaviour, perfectSummariser } from "./summariser.js";
import { TOOLS } from "./writer.js";

/** One fold of the compactor under check. */
export interface CheckedFold extends Fold {
  before: readonly Message[];
  behaviour: Behaviour;
  /** The compactor was still at work when its time ran out. */
  timedOut: boolean;
  /** Not started, because an earlier fold hung. */
  untried?: boolean;
  endedAt: number;
  durationMs: number;
}

export interface RigSettings {
  window: number;
  target: number;
  replyTemplate: string;
  timeoutMs: number;
}

export type Runner = (
  before: readonly Message[],
  behaviour?: Behaviour,
  state?: Json,
  target?: number,
) => Promise<CheckedFold>;

/** Past this many calls in one fold, the compactor is taken to be in a loop and gets no more answers. */
export const MAX_CALLS = 1000;
/** A fold that goes on this long after a bad reply is waiting to retry. */
const BACK_OFF_MS = 400;

/** Whether the compactor returned other messages, valid or not. */
export function happened(run: CheckedFold): boolean {
  return tookEffect(run) || run.outcome === "invalid";
}

async function runOnce(
  compactor: Compactor,
  { window, target, replyTemplate, timeoutMs }: RigSettings,
  { before, behaviour, state }: Pick<CheckedFold, "before" | "behaviour" | "state">,
  onBadReply: () => void,
): Promise<CheckedFold> {
  const calls: Call[] = [];
  const summariser = perfectSummariser(window, replyTemplate, behaviour);
  const startedAt = Date.now();
  let over = false;
  // The compactor gets a model that `fold` does not watch. So a staged 500 is not taken for a broken run, and
  // the time limit holds for the whole fold, however often it retries.
  const model = wrapModel(meterModel(summariser, calls), async (request, send) => {
    if (over || calls.length >= MAX_CALLS) return new Promise<never>(() => {});
    const reply = send({ ...request, messages: [...request.messages] });
    reply.then(({ text, stop }) => (text && stop === "end") || onBadReply(), onBadReply);
    return reply;
  });
  const unwatched: Compactor = (input) => compactor({ ...input, model });
  const request = { messages: before, tools: TOOLS, options: {}, model: summariser, window, target, state, timeoutMs };
  const result = await fold(unwatched, { ...request, timeoutOption: "--timeout (or timeoutMs)" });
  over = true;
  const timedOut = result.limit !== undefined;
  if (timedOut && calls.length > 0) {
    result.error = `The compactor was not done after ${timeoutMs / 1000} s and ${calls.length} summariser calls.`;
  }
  const endedAt = Date.now();
  return { ...result, calls, before, behaviour, timedOut, endedAt, durationMs: endedAt - startedAt };
}

/**
 * Folds one at a time, since a script may use a fixed scratch file. Only a compactor that is backing off lets the
 * next fold start. After a hang nothing more is started, so that the time limit is not paid for every fold.
 */
export function createRunner(compactor: Compactor, settings: RigSettings): Runner {
  const inTurn = pLimit(1);
  let hang: CheckedFold | undefined;
  return (before, behaviour = {}, state = undefined, target = settings.target) =>
    new Promise((resolve, reject) => {
      inTurn(() => {
        if (hang) return resolve({ ...hang, before, messages: before, behaviour, calls: [], untried: true });
        return new Promise<void>((release) => {
          const releaseSoon = (): unknown => sleep(BACK_OFF_MS, undefined, { ref: false }).then(release);
          runOnce(compactor, { ...settings, target }, { before, behaviour, state }, releaseSoon)
            .then((run) => {
              if (run.timedOut && run.calls.every((call) => call.reply) && !behaviour.fails) hang = run;
              resolve(run);
            }, reject)
            .finally(release);
        });
      });
    });
}

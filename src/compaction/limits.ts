import { setMaxListeners } from "node:events";
import { type Model, wrapModel } from "../models/model.js";

/** Past this many model calls in one fold, the compactor is taken to be in a loop. */
export const MAX_FOLD_CALLS = 1000;
export const TOO_MANY_CALLS = `The compactor was stopped at the limit of ${MAX_FOLD_CALLS} model calls in one fold.`;
/** Model calls included. A local model can need most of it. */
const MAX_FOLD_MS = 3_600_000;
const DEFAULT_TIMEOUT_MS = 120_000;

export type FoldLimit = "hang" | "calls" | "time";

export interface FoldTimeout {
  /** How long the compactor may run without a model call starting or ending. */
  timeoutMs?: number;
  /** What the user sets `timeoutMs` with, for the message. */
  timeoutOption?: string;
}

export interface FoldWatch {
  model: Model;
  /** Aborts at a limit, and when the fold is over. */
  signal: AbortSignal;
  /** Rejects at a limit. */
  expired: Promise<never>;
  reached(): FoldLimit | undefined;
  /** Waits for the calls that the compactor left running, so that they are billed to its fold. */
  stop(): Promise<void>;
}

/** Holds a fold to its limits. The timer for a hang rests while a model call runs, since a slow model is no hang. */
export function watchFold(model: Model, timeout: FoldTimeout): FoldWatch {
  const { timeoutMs = DEFAULT_TIMEOUT_MS, timeoutOption = "compactorTimeoutMs" } = timeout;
  const wholeMs = Math.max(MAX_FOLD_MS, timeoutMs);
  const reasons: Record<FoldLimit, string> = {
    hang: `The compactor hung: it was not done after ${timeoutMs / 1000} s of its own. ${timeoutOption} allows more.`,
    calls: TOO_MANY_CALLS,
    time: `The compactor was stopped at the limit of ${wholeMs / 60_000} minutes for one fold.`,
  };
  const controller = new AbortController();
  // The SDKs leave a listener on it for each call.
  setMaxListeners(0, controller.signal);
  const running = new Set<Promise<unknown>>();
  let calls = 0;
  let stopped = false;
  let reached: FoldLimit | undefined;
  let idle: NodeJS.Timeout | undefined;

  const reach = (limit: FoldLimit): void => {
    if (stopped || reached) return;
    reached = limit;
    controller.abort(new Error(reasons[limit]));
  };
  const expired = new Promise<never>((_, reject) => {
    // Deferred, so that a compactor that heeds the signal can fail first with its own error output.
    controller.signal.addEventListener("abort", () => stopped || setTimeout(reject, 250, controller.signal.reason));
  });
  expired.catch(() => {});
  const restart = (): void => {
    clearTimeout(idle);
    if (running.size === 0 && !stopped) idle = setTimeout(reach, timeoutMs, "hang");
  };
  restart();
  const whole = setTimeout(reach, wholeMs, "time");
  return {
    signal: controller.signal,
    expired,
    reached: () => reached,
    model: wrapModel(model, async (request, send) => {
      if (++calls > MAX_FOLD_CALLS) reach("calls");
      // Never answered: a loop that swallows errors would spin on a rejection and starve every timer.
      if (reached || calls > MAX_FOLD_CALLS) return new Promise<never>(() => {});
      if (stopped) throw new Error("The compactor called its model after the fold was over.");
      const call = send(request);
      running.add(call);
      restart();
      try {
        return await call;
      } finally {
        running.delete(call);
        restart();
      }
    }),
    async stop() {
      stopped = true;
      clearTimeout(idle);
      clearTimeout(whole);
      await Promise.allSettled(running);
      controller.abort(new Error("The fold is over."));
    },
  };
}

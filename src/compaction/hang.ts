import { setMaxListeners } from "node:events";
import { type Model, wrapModel } from "../models/model.js";

export interface HangWatch {
  model: Model;
  /** Aborts on a hang, and when the fold is over. */
  signal: AbortSignal;
  /** Rejects on a hang. */
  expired: Promise<never>;
  /** Waits for the calls that the compactor left running, so that they are billed to its fold. */
  stop(): Promise<void>;
}

/** Times a compactor's own work. The timer rests while a model call runs, since a slow model is no hang. */
export function watchForHang(model: Model, timeoutMs: number): HangWatch {
  const controller = new AbortController();
  // The SDKs leave a listener on it for each call.
  setMaxListeners(0, controller.signal);
  const running = new Set<Promise<unknown>>();
  let timer: NodeJS.Timeout | undefined;
  let stopped = false;
  const restart = (): void => {
    clearTimeout(timer);
    if (running.size > 0 || stopped) return;
    const hang = new Error(`The compactor hung: it neither returned nor called its model for ${timeoutMs / 1000} s.`);
    timer = setTimeout(() => controller.abort(hang), timeoutMs);
  };
  const expired = new Promise<never>((_, reject) => {
    // Deferred, so that a compactor that heeds the signal can fail first with its own error output.
    controller.signal.addEventListener("abort", () => stopped || setTimeout(reject, 250, controller.signal.reason));
  });
  expired.catch(() => {});
  restart();
  return {
    signal: controller.signal,
    expired,
    model: wrapModel(model, async (request, send) => {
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
      clearTimeout(timer);
      await Promise.allSettled(running);
      controller.abort(new Error("The fold is over."));
    },
  };
}

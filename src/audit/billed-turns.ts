import { promptTokens } from "../models/usage.js";
import {
  type Compaction,
  isFold,
  isSaid,
  type LogEntry,
  type LoggedTurn,
  type Prune,
  type Request,
  type Said,
} from "../transcripts/log.js";
import { loggedProfile } from "./logged-model.js";

/** A turn with usage, and what happened since the one before it. */
export interface BilledTurn {
  /** Counted from 1, among all the turns of the active branch. */
  turn: number;
  entry: LoggedTurn;
  request: Request;
  prompt: number;
  /** The previous turn's reply and the messages after it. */
  added: Said[];
  folds: (Compaction | Prune)[];
  modelChanged: boolean;
  /** From the start of the previous request to the start of this one. */
  pauseSeconds: number | null;
  /** Whether the cache was last written with the long lifetime. */
  longLived: boolean;
}

/** The turns that are copies of another file's count as turns without usage, unless `withCopies`. */
export function* billedTurns(entries: readonly LogEntry[], withCopies = false): Generator<BilledTurn> {
  let previous: Request | undefined;
  let added: Said[] = [];
  let folds: BilledTurn["folds"] = [];
  let longLived = false;
  let turn = 0;
  for (const entry of entries) {
    if (isFold(entry)) folds.push(entry);
    if (entry.kind === "turn" && !entry.unfinished) turn++;
    if (
      entry.kind === "turn" &&
      entry.request &&
      (withCopies || !entry.copy) &&
      promptTokens(entry.request.usage) > 0
    ) {
      const { request } = entry;
      const pause = previous?.at === undefined || request.at === undefined ? null : request.at - previous.at;
      yield {
        turn,
        entry,
        request,
        prompt: promptTokens(request.usage),
        added,
        folds,
        modelChanged: previous !== undefined && previous.model !== request.model,
        pauseSeconds: pause === null ? null : Math.max(0, pause / 1000),
        longLived,
      };
      if (request.usage.cacheWrite > 0) longLived = Boolean(request.longWrite);
      previous = request;
      added = [];
      folds = [];
    }
    if (isSaid(entry)) added.push(entry);
  }
}

export function lifetimeSeconds(model: string, long: boolean): number {
  const { cacheLifetimeSeconds, cacheLongLifetimeSeconds } = loggedProfile(model);
  return (long && cacheLongLifetimeSeconds) || cacheLifetimeSeconds;
}

/** Whether the pause before this turn outlasted the cache. */
export function followsIdle(
  { pauseSeconds, request }: Pick<BilledTurn, "pauseSeconds" | "request">,
  long: boolean,
): boolean {
  return (pauseSeconds ?? 0) > lifetimeSeconds(request.model, long);
}

import type { Place } from "../cache/divergence.js";
import { costOverRead } from "../models/prices.js";
import { promptTokens } from "../models/usage.js";
import type { ChangeBeforeTurn } from "../transcripts/changes.js";
import { type BilledTurn, followsIdle } from "./billed-turns.js";
import type { Pricing } from "./pricing.js";

/** A turn that reads less than this share of the previous prompt is a miss. */
const HIT_SHARE = 0.9;

export type MissCause = "prune" | "model-changed" | "idle" | ChangeBeforeTurn | "unexplained";

export interface CacheMiss {
  /** Counted from 1, among the assistant's turns on the active branch. */
  turn: number;
  line: number;
  cause: MissCause;
  lostTokens: number;
  /** What the lost tokens cost over a cache read. Null without prices. */
  lostUsd: number | null;
  /** Zero for a full miss. */
  readTokens: number;
  pauseSeconds: number | null;
  afterUserMessage: boolean;
  /** Where the request first differs from the one before, if the log holds both. */
  difference?: Place;
}

function causeOf(turn: BilledTurn, previous: BilledTurn): MissCause {
  const { change } = turn.entry;
  if (change === "compaction" || turn.folds.some((fold) => fold.kind === "compaction")) return "compaction";
  if (turn.folds.length > 0) return "prune";
  if (turn.modelChanged) return "model-changed";
  if (followsIdle(turn, turn.longLived)) return "idle";
  if (String(turn.request.tiers) !== String(previous.request.tiers)) return "setting-changed";
  return change ?? "unexplained";
}

export function missAt(turn: BilledTurn, previous: BilledTurn | undefined, pricing: Pricing): CacheMiss | undefined {
  const { pauseSeconds } = turn;
  const request = turn.entry.firstPass ?? turn.request;
  const readTokens = request.usage.cacheRead;
  if (!previous || request.cacheUnreported || readTokens >= HIT_SHARE * previous.prompt) return undefined;
  const lostTokens = Math.min(previous.prompt, promptTokens(request.usage)) - readTokens;
  const rates = pricing.rates(request);
  return {
    turn: turn.turn,
    line: turn.entry.line,
    cause: causeOf(turn, previous),
    lostTokens,
    lostUsd: rates && costOverRead(lostTokens, { ...request.usage, longWrite: request.longWrite }, rates),
    readTokens,
    pauseSeconds,
    afterUserMessage: turn.added.some((entry) => entry.kind === "prompt"),
    ...(turn.entry.difference && { difference: turn.entry.difference }),
  };
}

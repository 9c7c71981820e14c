import { costOverRead } from "../models/prices.js";
import { type BilledTurn, followsIdle } from "./billed-turns.js";
import type { Pricing } from "./pricing.js";

/** A turn that reads less than this share of the previous prompt is a miss. */
const HIT_SHARE = 0.9;

export type MissCause = "compaction" | "prune" | "model-changed" | "idle" | "setting-changed" | "unexplained";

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
}

function causeOf(turn: BilledTurn): MissCause {
  if (turn.folds.some((fold) => fold.kind === "compaction")) return "compaction";
  if (turn.folds.length > 0) return "prune";
  if (turn.modelChanged) return "model-changed";
  if (followsIdle(turn, turn.longLived)) return "idle";
  return turn.changedSetting ? "setting-changed" : "unexplained";
}

export function missAt(turn: BilledTurn, previous: BilledTurn | undefined, pricing: Pricing): CacheMiss | undefined {
  const { request, prompt, pauseSeconds } = turn;
  const readTokens = request.usage.cacheRead;
  if (!previous || request.cacheUnreported || readTokens >= HIT_SHARE * previous.prompt) return undefined;
  const lostTokens = Math.min(previous.prompt, prompt) - readTokens;
  const rates = pricing.rates(request);
  return {
    turn: turn.turn,
    line: turn.entry.line,
    cause: causeOf(turn),
    lostTokens,
    lostUsd: rates && costOverRead(lostTokens, { ...request.usage, longWrite: request.longWrite }, rates),
    readTokens,
    pauseSeconds,
    afterUserMessage: turn.added.some((entry) => entry.kind === "prompt"),
  };
}

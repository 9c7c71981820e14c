import { tookEffect } from "../compaction/fold.js";
import type { Message } from "../conversation/message.js";
import type { FoldPlace } from "../subjects/agent/folds.js";
import type { FoldRecord } from "../thread/record.js";
import type { SummariserBehaviour } from "./summariser.js";

/** How a fold is staged. Of an agent's fold, only the summariser's behaviour can be chosen. */
export interface FoldJob {
  /** The whole conversation, or what follows the result of `after`. */
  added?: readonly Message[];
  /** The fold whose messages and state this one goes on from. */
  after?: CheckedFold;
  behaviour?: SummariserBehaviour;
  /** In place of half the window. */
  target?: number;
  /** Where a conversation that is not a fixed one comes from. */
  origin?: string;
}

/** What a reader who follows every pointer and tries every tool gets back after a fold. */
export interface ReadBack {
  markers: ReadonlySet<string>;
  /** The files that a pointer leads to. */
  files: ReadonlyMap<string, string>;
  /** The files whose pointers a summariser has read. It is then the summariser's job to pass them on. */
  entrusted: readonly string[];
  /** The pointers that neither a file nor a tool answers. */
  dangling: readonly string[];
  /** The words of the context, in this fold or an earlier one, that a tool may take as an id. */
  keys: readonly string[];
}

/** The record of a fold, with what the checks know of how it came about. */
export interface CheckedFold extends FoldRecord {
  job: FoldJob;
  /** Present if an agent made the fold by itself. Its folds are numbered from 1. */
  place?: FoldPlace & { number: number };
  /** The agent's further working requests, up to its next fold. */
  laterRequests?: { number: number; messages: readonly Message[] }[];
  /** Present if a compactor was run for the fold. */
  timing?: { endedAt: number; durationMs: number };
  /** The folder of its conversation. */
  workspace?: string;
  /** Present once anything has been stored, or pointed to. */
  readBack?: ReadBack;
  /** What this fold stored, and the tools of another conversation then gave. */
  reachedByOthers?: string[];
  /** The compactor was still at work when its time or its calls ran out. */
  timedOut?: boolean;
  /** Not started, because an earlier fold hung. */
  untried?: boolean;
}

export type CheckedAgentFold = CheckedFold & Required<Pick<CheckedFold, "place">>;

/** Whether the fold returned other messages, valid or not. */
export function happened(fold: FoldRecord): boolean {
  return tookEffect(fold) || fold.outcome === "invalid";
}

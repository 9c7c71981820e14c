import type { Place } from "../cache/divergence.js";
import type { Message } from "../conversation/message.js";
import type { CostParts, PriceTerms } from "../models/prices.js";
import type { Usage } from "../models/usage.js";
import type { ChangeBeforeTurn } from "./changes.js";

/** One billed call to a model. */
export interface Request extends PriceTerms {
  model: string;
  usage: Usage;
  /** Where `usage` sums several calls, the prompt size that decides their price. */
  prompt?: number;
  /** The provider gave no cache figures, which differs from reading nothing. */
  cacheUnreported?: boolean;
  /** What the log says it cost in US dollars: for each token of each part, which requests can share, or in all. */
  cost?: { perToken: CostParts } | number;
  /** The hash of what tells this response from all others, in any file. Without it, its time and size do. */
  key?: number;
  /** As much of it as another file was billed for. */
  billedElsewhere?: Pick<Request, "usage" | "longWrite" | "searches">;
}

/** An entry that the model was shown. `message` is there only when the text was asked for. */
interface Shown {
  line: number;
  chars: number;
  message?: Message | undefined;
  /** It was said before this log began. It is context, and is not counted. */
  inherited?: boolean;
}

/** A `prompt` is the user opening a turn. An `injected` message has the same role, but the agent put it there. */
export interface Input extends Shown {
  kind: "system" | "prompt" | "injected";
  /** It is a file or other earlier content that the agent attached. */
  attached?: boolean;
}

export interface Result extends Shown {
  kind: "result";
  callId: string;
}

/** One response of the model. */
export interface LoggedTurn extends Shown {
  kind: "turn";
  calls: number;
  /** The line of each part of `message`. */
  partLines?: number[];
  /** Aborted or errored, and left out of later requests. */
  failed: boolean;
  /** The log never saw it end, or inherited it, so it is in the history but is not counted as a turn. */
  unfinished?: boolean;
  /** Missing when the log has no usage for it. Of a response that ran in several passes, the last. */
  request: Request | undefined;
  /** The first of several passes, which is the one that met the cache that the previous turn left. */
  firstPass?: Request;
  /** What happened since the previous turn that may have cost the cache. */
  change: ChangeBeforeTurn | undefined;
  /** Where its request first differs from the one before, in a log that holds the requests. */
  difference?: Place;
  /** It is the turn of another file, which this one repeats. */
  copy?: boolean;
}

export type Said = Input | Result | LoggedTurn;

export interface Compaction {
  kind: "compaction";
  line: number;
  /** The messages that the compaction wrote. Empty when they are encrypted. */
  summary: Said[];
  /** What follows the system prompt afterwards: the entries of `summary`, and whatever was kept. */
  context: Said[];
  /** The summarising call, which few logs record. */
  request?: Request;
  /** The user asked for it. Missing where the log does not say. */
  manual?: boolean | undefined;
  /** How long the agent stood still for it. */
  waitSeconds?: number | undefined;
  /** The log does not mark it: it was found by comparing requests. */
  inferred?: boolean;
}

export interface Prune {
  kind: "prune";
  line: number;
  callIds: string[];
  savedTokens: number | undefined;
  inferred?: boolean;
}

/** From here on, the model is sent `replacement` in place of an earlier message, or nothing. */
export interface ContextEdit {
  kind: "edit";
  line: number;
  target: Said;
  replacement: Said | undefined;
}

export type LogEntry = Said | Compaction | Prune | ContextEdit;

/** The ids of the sub-agents that a file started, and of those whose own log it is. */
export interface SubAgents {
  started: Set<string>;
  logged: Set<string>;
}

/** What a format's reader makes of one conversation. */
export interface History {
  format: string;
  /** The active branch in order, what came before a compaction included. */
  entries: LogEntry[];
  /** Every call that this file was billed for, those of sub-agents and abandoned branches included. */
  requests: Request[];
  /** The whole bill, where the log has one and no usage. */
  costUsd?: number;
  subAgents?: SubAgents;
  /** The file is a sub-agent's own. */
  isSubAgent?: boolean;
  /** The agent's name for the provider of the last turn, which some of its settings are keyed by. */
  provider?: string | undefined;
  /** Why the log has usage but not the text of its conversation. */
  missing?: string | undefined;
}

export interface Log extends History {
  /** Its number, from 1, in a file that holds several conversations. The first has the warnings of the file. */
  conversation?: number;
  /** How many entries of each unknown type were passed over. */
  unknownEntries: Record<string, number>;
  warnings: string[];
  /** What in the usage was not understood or did not add up. */
  doubts: string[];
}

export function isSaid(entry: LogEntry): entry is Said {
  return "chars" in entry;
}

export function isFold(entry: LogEntry): entry is Compaction | Prune {
  return entry.kind === "compaction" || entry.kind === "prune";
}

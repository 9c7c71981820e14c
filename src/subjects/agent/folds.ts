import { copyIn } from "../../conversation/folds.js";
import { type Message, type ToolSpec, textOf } from "../../conversation/message.js";
import type { Call } from "../../models/model.js";

export interface FoldPlace {
  /** The turn in which a fold's result was first sent, and the number of that request. Both count from 1. */
  turn: number;
  request: number;
  /** Whether the model had already answered in that turn. */
  midTurn: boolean;
  /** The user's message of that turn. */
  asked: string;
}

/** A fold as it shows from outside: between two working requests. */
export interface AgentFold extends FoldPlace {
  /** How many messages had been scripted by then. */
  scripted: number;
  /** The last request, and what was scripted since. */
  before: readonly Message[];
  messages: readonly Message[];
  tools: readonly ToolSpec[];
  /** The summary calls since the fold before it. */
  calls: Call[];
}

/** Whether an agent's copy of a scripted message has all of its text. An agent may trim it, and add lines of its own. */
export function isWhole(copy: Message | undefined, scripted: Message): copy is Message {
  return copy !== undefined && textOf(copy).length >= textOf(scripted).trim().length;
}

/** Where the verbatim tail starts in `scripted`: from there on, every message still stands whole in `context`. */
export function keptFrom(scripted: readonly Message[], context: readonly Message[]): number {
  return scripted.findLastIndex((message) => !isWhole(copyIn(context, message), message)) + 1;
}

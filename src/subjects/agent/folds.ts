import type { Fold } from "../../compaction/fold.js";
import { contentKey } from "../../conversation/compare.js";
import { type Message, type ToolResult, type ToolSpec, textOf, toolCallsOf } from "../../conversation/message.js";
import { countTokens } from "../../conversation/tokens.js";
import type { Call } from "../../models/model.js";
import { says } from "./sorter.js";

/** A result that keeps less than this share of its text was pruned, and not just reworded. */
const KEPT_SHARE = 0.8;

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

/** For the measures that were written for a compactor's folds. */
export function asFold({ before, messages, calls }: AgentFold): Fold {
  const outcome = countTokens(messages) < countTokens(before) ? "folded" : "not-smaller";
  return { outcome, messages, calls, state: undefined, options: {}, reasoningDropped: 0, warnings: [] };
}

function resultOf(messages: readonly Message[], id: string): ToolResult | undefined {
  return messages.find((message): message is ToolResult => message.role === "tool" && message.toolCallId === id);
}

/** The agent's own copy of a message. Some agents join a reply's parts otherwise, or quote the user. */
export function copyIn(messages: readonly Message[], message: Message): Message | undefined {
  if (message.role === "tool") return resultOf(messages, message.toolCallId);
  if (message.role !== "assistant") return messages.findLast((other) => says(other, message.content));
  const [call] = toolCallsOf(message);
  return messages.findLast((other) =>
    call ? toolCallsOf(other).some(({ id }) => id === call.id) : textOf(other).trim() === textOf(message).trim(),
  );
}

/** Whether a request dropped or shortened what the model had said or read. Counted, since replies can be alike. */
export function dropsHistory(before: readonly Message[], after: readonly Message[]): boolean {
  const replies = (messages: readonly Message[]): number => messages.filter(({ role }) => role === "assistant").length;
  const kept = new Set(after.map(contentKey));
  return (
    replies(after) < replies(before) ||
    before.some((message) => {
      if ((message.role !== "tool" && message.role !== "assistant") || kept.has(contentKey(message))) return false;
      const copy = copyIn(after, message);
      return !copy || (message.role === "tool" && copy.content.length < message.content.length * KEPT_SHARE);
    })
  );
}

/** Whether an agent's copy of a scripted message has all of its text. An agent may trim it, and add lines of its own. */
export function isWhole(copy: Message | undefined, scripted: Message): copy is Message {
  return copy !== undefined && textOf(copy).length >= textOf(scripted).trim().length;
}

/** Where the verbatim tail starts in `scripted`: from there on, every message still stands whole in `context`. */
export function keptFrom(scripted: readonly Message[], context: readonly Message[]): number {
  return scripted.findLastIndex((message) => !isWhole(copyIn(context, message), message)) + 1;
}

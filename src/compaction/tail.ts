import { type Message, systemPromptLength } from "../conversation/message.js";
import { countTokens } from "../conversation/tokens.js";
import { pairGroups } from "../conversation/tool-pairs.js";

export interface TailOptions {
  /** The budget of the recent messages that stay word for word. */
  tailTokens?: number;
  /** The tail holds at least this many messages, unless that would keep the context over its target. */
  recentKeep?: number;
}

export interface Split {
  prompt: Message[];
  head: Message[];
  tail: Message[];
}

export const DEFAULT_RECENT_KEEP = 4;

/** Parts a context into system prompt, head and tail. The tail never starts on a tool result, nor exceeds `limit`. */
export function splitTail(messages: readonly Message[], sizes: Required<TailOptions> & { limit?: number }): Split {
  const { tailTokens, recentKeep, limit = Number.POSITIVE_INFINITY } = sizes;
  const start = systemPromptLength(messages);
  let kept = 0;
  let tokens = 0;
  for (const group of pairGroups(messages.slice(start)).reverse()) {
    tokens += countTokens(group);
    if (tokens > limit || (tokens > tailTokens && kept >= recentKeep)) break;
    kept += group.length;
  }
  const cut = messages.length - kept;
  return { prompt: messages.slice(0, start), head: messages.slice(start, cut), tail: messages.slice(cut) };
}

/** What is left of `target` beside the system prompt. */
export function roomUnder(target: number, messages: readonly Message[]): number {
  return target - countTokens(messages.slice(0, systemPromptLength(messages)));
}

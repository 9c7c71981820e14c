import { contentKey } from "../../conversation/compare.js";
import { type Message, type ToolResult, type ToolSpec, textOf, toolCallsOf } from "../../conversation/message.js";
import { countMessage } from "../../conversation/tokens.js";
import type { Call } from "../../models/model.js";
import { says } from "./sorter.js";

/** A result that keeps less than this share of its text was pruned, and not just reworded. */
const KEPT_SHARE = 0.8;

/** A fold as it shows from outside: between two working requests. */
export interface AgentFold {
  /** The turn in which its result was first sent, and the number of that request. Both count from 1. */
  turn: number;
  request: number;
  /** Whether the model had already answered in that turn. */
  midTurn: boolean;
  /** The user's message of that turn. */
  asked: string;
  /** How many messages had been scripted by then. */
  scripted: number;
  /** The last request, and what was scripted since. */
  before: readonly Message[];
  messages: readonly Message[];
  tools: readonly ToolSpec[];
  /** The summary calls since the fold before it. */
  calls: Call[];
}

function resultOf(messages: readonly Message[], id: string): ToolResult | undefined {
  return messages.find((message): message is ToolResult => message.role === "tool" && message.toolCallId === id);
}

/** The agent's own copy of a message. Some agents join a reply's parts otherwise, or quote the user. */
function copyIn(messages: readonly Message[], message: Message): Message | undefined {
  if (message.role === "tool") return resultOf(messages, message.toolCallId);
  if (message.role !== "assistant") return messages.findLast((other) => says(other, message.content));
  const [call] = toolCallsOf(message);
  return messages.findLast((other) =>
    call ? toolCallsOf(other).some(({ id }) => id === call.id) : textOf(other).trim() === textOf(message).trim(),
  );
}

/** Whether a request dropped or shortened what the model had said or read. Counted, since replies can be alike. */
function dropsHistory(before: readonly Message[], after: readonly Message[]): boolean {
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

/** Follows what an agent holds: its last working request, and what was scripted since. */
export class AgentContext {
  sent: readonly Message[] = [];
  unsent: Message[] = [];
  /** The size of the largest result that the agent's tool has passed on whole. */
  #wholeResult = 0;

  /** Takes the next working request. If a fold came before it, gives what that fold was handed. */
  advance(messages: readonly Message[], resummarised: boolean): Message[] | undefined {
    const { sent, unsent } = this;
    [this.sent, this.unsent] = [messages, []];
    if (resummarised || dropsHistory(sent, messages))
      return [...sent, ...unsent.map((message) => this.#asHeld(message, messages))];
    for (const message of unsent) {
      const whole =
        message.role === "tool" && textOf(copyIn(messages, message) ?? message).length >= message.content.trim().length;
      if (whole) this.#wholeResult = Math.max(this.#wholeResult, countMessage(message));
    }
    return undefined;
  }

  /** What a tool cuts from a long output, no fold has lost. So only as much is owed as a tool is known to pass on. */
  #asHeld(scripted: Message, messages: readonly Message[]): Message {
    const copy = copyIn(messages, scripted);
    if (scripted.role !== "tool") return copy ?? scripted;
    if (countMessage(scripted) > this.#wholeResult) return copy ?? { ...scripted, content: "" };
    return copy && textOf(copy).length >= scripted.content.trim().length ? copy : scripted;
  }
}

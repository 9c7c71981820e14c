import { copyIn, type Exchange, findFold } from "../../conversation/folds.js";
import type { Message } from "../../conversation/message.js";
import { countMessage } from "../../conversation/tokens.js";
import { answered, type Call, type ModelRequest } from "../../models/model.js";
import { type AgentFold, type FoldPlace, isWhole } from "./folds.js";
import { exchangesOf } from "./sorter.js";

/** An agent that runs calls side by side holds their results in the order in which they finished, and not as scripted. */
function inOrderOf(context: readonly Message[], unsent: readonly Message[]): Message[] {
  const results = context.flatMap((one) => (one.role === "tool" ? (copyIn(unsent, one) ?? []) : []));
  const waiting = [...new Set(results)];
  return unsent.map((message) => (results.includes(message) ? (waiting.shift() as Message) : message));
}

/** Follows what an agent holds, from its working requests and what was scripted between them. */
export class AgentHistory {
  readonly folds: AgentFold[] = [];
  /** Every message of the user, the model and the tools, as it was scripted. */
  scripted: Message[] = [];
  /** The last working request. */
  last: ModelRequest = { messages: [], maxOutputTokens: 0 };
  /** The summary calls that no fold has followed yet. */
  calls: Call[] = [];
  #unsent: Message[] = [];
  #callsBeforeLast = 0;
  /** The size of the largest result that the agent's tool has passed on whole. */
  #wholeResult = 0;

  /** The summary calls since the last working request. */
  get recentCalls(): Call[] {
    return this.calls.slice(this.#callsBeforeLast);
  }

  add(messages: readonly Message[]): void {
    this.scripted.push(...messages);
    this.#unsent.push(...messages);
  }

  /** Takes the next working request, and gives the fold that came before it, if one did. */
  follow(request: ModelRequest, place: FoldPlace): AgentFold | undefined {
    const { messages } = request;
    const since = exchangesOf(this.recentCalls.filter(answered));
    const lastSummaries = exchangesOf(this.folds.at(-1)?.calls ?? []);
    // This side plays the user and never rewinds, so whatever the agent dropped was a fold.
    const fold = findFold<Exchange>(this.last, messages, { since, lastSummaries }) && this.#foldTo(request, place);
    if (fold) {
      this.folds.push(fold);
      this.calls = [];
    }
    for (const result of this.#unsent.filter(({ role }) => role === "tool")) {
      if (isWhole(copyIn(messages, result), result))
        this.#wholeResult = Math.max(this.#wholeResult, countMessage(result));
    }
    [this.last, this.#unsent, this.#callsBeforeLast] = [request, [], this.calls.length];
    return fold;
  }

  /** The fold that the agent was at when it broke off. It has left the context as it was. */
  brokenFold(turn: number): AgentFold {
    const messages = [...this.last.messages, ...this.#unsent];
    return this.#foldTo({ ...this.last, messages }, { turn, request: 0, midTurn: false, asked: "" });
  }

  #foldTo({ messages, tools = [] }: ModelRequest, place: FoldPlace): AgentFold {
    const held = this.#unsent.map((message) => this.#asHeld(message, messages));
    const before = [...this.last.messages, ...inOrderOf(messages, held)];
    return { ...place, scripted: this.scripted.length, before, messages, tools, calls: this.calls };
  }

  /** What a tool cuts from a long output, no fold has lost. So only as much is owed as the tool is known to pass on. */
  #asHeld(scripted: Message, messages: readonly Message[]): Message {
    const copy = copyIn(messages, scripted);
    if (isWhole(copy, scripted)) return copy;
    const unknown = scripted.role === "tool" && countMessage(scripted) > this.#wholeResult;
    return unknown ? (copy ?? { ...scripted, content: "" }) : scripted;
  }
}

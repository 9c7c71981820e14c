import { alike } from "../../cache/predecessor.js";
import { type Exchange, holdsReply, says } from "../../conversation/folds.js";
import { fullTextOf, type Message, systemPromptOf, textOf } from "../../conversation/message.js";
import { answered, type Call } from "../../models/model.js";

function similar(one: string, other: string): boolean {
  return alike(one.replace(/\d+/g, "0"), other.replace(/\d+/g, "0"));
}

export function exchangesOf(calls: readonly Call[]): Exchange[] {
  return calls.map(({ request, reply }) => ({ messages: request.messages, reply: reply && fullTextOf(reply.message) }));
}

/** Whether a request asks the model to go on with a summary that was cut off. It holds that reply, but is no fold. */
export function continuesSummary(messages: readonly Message[], { asked, calls }: RequestContext): boolean {
  const { request, reply } = calls.at(-1) ?? {};
  const [instruction, last] = [request?.messages.at(-1), messages.at(-1)];
  if (reply?.stop !== "length" || !instruction || !last || last.role === "tool" || says(last, asked)) return false;
  const written = messages.findLastIndex(({ role }) => role === "assistant");
  return (
    written !== -1 &&
    textOf(messages[written] as Message).includes(reply.text.trim()) &&
    messages.slice(0, written).some((message) => textOf(message).includes(textOf(instruction).trim()))
  );
}

/** What is known when a request comes. */
export interface RequestContext {
  /** The user's message of this turn. */
  asked: string;
  /** The messages of the last working request. */
  context: readonly Message[];
  /** The summary calls since then. */
  calls: readonly Call[];
}

/** Tells an agent's working requests from its summary requests, among those that offer its tools. */
export class RequestSorter {
  /** Closing messages that are known to ask for nothing, such as a reminder that every request carries. */
  readonly #remarks: string[] = [];

  /** Learns from a request that is known to be a working one. */
  learn(messages: readonly Message[], asked: string): void {
    const closing = this.#closing(messages, asked);
    if (closing !== undefined) this.#remarks.push(closing);
  }

  isWorking(messages: readonly Message[], { asked, context, calls }: RequestContext): boolean {
    const prompt = systemPromptOf(messages);
    const summaries = calls.map(({ request }) => request.messages);
    const holdsSummary = holdsReply(messages, exchangesOf(calls));
    // A summariser has a system prompt of its own. So has the first turn after a fold that spoilt it.
    if (prompt && !similar(prompt, systemPromptOf(context)) && !prompt.includes(systemPromptOf(context) || "\0")) {
      if (summaries.some((earlier) => similar(prompt, systemPromptOf(earlier)))) return false;
      if (calls.length === 0) return false;
    }
    const closing = this.#closing(messages, asked);
    if (closing === undefined) return true;
    const repeats = summaries.some((earlier) => similar(closing, textOf(earlier.at(-1) as Message)));
    // After a summary that failed, an agent either asks again or goes on without it.
    return !repeats && (holdsSummary || !calls.every(answered));
  }

  /** The text with which the agent itself ends the request, if it does. */
  #closing(messages: readonly Message[], asked: string): string | undefined {
    const last = messages.at(-1);
    if (!last || last.role === "tool" || last.role === "assistant" || says(last, asked)) return undefined;
    return this.#remarks.some((remark) => similar(remark, last.content)) ? undefined : last.content;
  }
}

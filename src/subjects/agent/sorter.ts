import { alike } from "../../cache/predecessor.js";
import { fullTextOf, type Message, textOf } from "../../conversation/message.js";
import { countTokens } from "../../conversation/tokens.js";
import type { Call } from "../../models/model.js";
import { answered } from "../answered.js";

/** Long enough not to recur by chance, and short enough to survive tags, quoting and a cut. */
const PIECE = /[^\n"\\]{24}/g;
const OPENING = /[^\n"\\]{1,60}/;

function similar(one: string, other: string): boolean {
  return alike(one.replace(/\d+/g, "0"), other.replace(/\d+/g, "0"));
}

export function systemPromptOf([first]: readonly Message[]): string {
  return first?.role === "system" ? first.content : "";
}

function holdsReply(messages: readonly Message[], calls: readonly Call[]): boolean {
  const text = messages.map(fullTextOf).join("\n");
  return calls.some(
    ({ reply }) =>
      reply &&
      fullTextOf(reply.message)
        .match(PIECE)
        ?.some((piece) => text.includes(piece)),
  );
}

/** Whether `calls` summarised the last summary for `messages`. That removes nothing else, and may even read the same. */
export function summarisesAgain(calls: readonly Call[], last: readonly Call[], messages: readonly Message[]): boolean {
  const again = calls.filter(({ request }) =>
    last.some(
      (earlier) =>
        systemPromptOf(request.messages) === systemPromptOf(earlier.request.messages) &&
        countTokens(request.messages) >= (earlier.reply?.usage.output ?? 0) &&
        holdsReply(request.messages, [earlier]),
    ),
  );
  return holdsReply(messages, again.filter(answered));
}

/** Whether `message` is the user's `text`, which an agent may have quoted or added to. */
export function says(message: Message, text: string): boolean {
  return message.role === "user" && message.content.includes(OPENING.exec(text)?.[0] ?? text);
}

/** What is known when a request comes. */
export interface Situation {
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

  isWorking(messages: readonly Message[], { asked, context, calls }: Situation): boolean {
    const prompt = systemPromptOf(messages);
    const summaries = calls.map(({ request }) => request.messages);
    const holdsSummary = holdsReply(messages, calls);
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

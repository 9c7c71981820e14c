import { contentKey } from "./compare.js";
import { fullTextOf, type Message, systemPromptLength, systemPromptOf, textOf, toolCallsOf } from "./message.js";

/** A fold that leaves more than this share of the conversation has made no room to speak of. */
export const MOST_KEPT = 0.9;
/** A result that keeps less than this share of its text was pruned, and not just reworded. */
const PRUNED_BELOW = 0.8;
// These patterns skip line breaks, quotes and backslashes, which change when a text is written out as JSON.
/** A piece of a text is long enough not to recur by chance, and short enough to survive tags and a cut. */
export const PIECE = /[^\n"\\]{24}/g;
const EXCERPT = /[^\n"\\]{16,40}/;
const OPENING = /[^\n"\\]{1,60}/;

/** A request, and the text of its reply if that is known. */
export interface Exchange {
  messages: readonly Message[];
  reply?: string;
}

export interface FoundFold<Request extends Exchange> {
  /** The requests that wrote its summary. A prune has none. */
  summaries: Request[];
  /**
   * It has no summary and keeps nothing from after the first change, and so does a rewind or a new conversation.
   * It is a fold only for a caller who knows that the conversation went on.
   */
  mayBeRewind: boolean;
}

/** Whether `message` is the user's `text`, which an agent may have quoted or added to. */
export function says(message: Message, text: string): boolean {
  return message.role === "user" && message.content.includes(OPENING.exec(text)?.[0] ?? text);
}

/** The agent's own copy of a message. Some agents join a reply's parts otherwise, or quote the user. */
export function copyIn(messages: readonly Message[], message: Message): Message | undefined {
  if (message.role === "tool")
    return messages.find((other) => other.role === "tool" && other.toolCallId === message.toolCallId);
  if (message.role !== "assistant") return messages.findLast((other) => says(other, message.content));
  const [call] = toolCallsOf(message);
  return messages.findLast((other) =>
    call ? toolCallsOf(other).some(({ id }) => id === call.id) : textOf(other).trim() === textOf(message).trim(),
  );
}

/** Whether some piece of one of the replies stands in `messages`. */
export function holdsReply(messages: readonly Message[], exchanges: readonly Exchange[]): boolean {
  const text = messages.map(fullTextOf).join("\n");
  return exchanges.some(({ reply }) => reply?.match(PIECE)?.some((piece) => text.includes(piece)));
}

const conversationOf = (messages: readonly Message[]): Message[] => messages.slice(systemPromptLength(messages));
const lengthOf = (messages: readonly Message[]): number =>
  messages.reduce((sum, one) => sum + contentKey(one).length, 0);
const countReplies = (messages: readonly Message[]): number =>
  messages.filter(({ role }) => role === "assistant").length;

/** Whether `now` lacks a reply or much of a result, or is a good deal shorter than what the model had answered. */
function dropsHistory(old: readonly Message[], now: readonly Message[], kept: ReadonlySet<string>): boolean {
  // A closing message of the user's may be a reminder, which the agent replaces in every request.
  const history = old.slice(0, old.findLastIndex(({ role }) => role === "assistant" || role === "tool") + 1);
  // Replies are counted, since two of them can be alike.
  if (countReplies(now) < countReplies(history) || lengthOf(now) < lengthOf(history) * MOST_KEPT) return true;
  return history.some((message) => {
    if ((message.role !== "tool" && message.role !== "assistant") || kept.has(contentKey(message))) return false;
    const copy = copyIn(now, message);
    return !copy || (message.role === "tool" && copy.content.length < message.content.length * PRUNED_BELOW);
  });
}

/** A request for a title quotes one or two messages, and a request for a summary quotes more. */
export function quotesSeveral({ messages }: Exchange, conversation: readonly Message[]): boolean {
  const text = conversationOf(messages).map(fullTextOf).join("\n");
  const excerpts = conversation.flatMap((message) => EXCERPT.exec(textOf(message))?.[0] ?? []);
  return excerpts.filter((excerpt) => text.includes(excerpt)).length > 2;
}

/** Whether a request asks for an earlier summary to be summarised once more. */
function summarisesAgain({ messages }: Exchange, earlier: Exchange): boolean {
  return (
    systemPromptOf(messages) === systemPromptOf(earlier.messages) &&
    lengthOf(messages) >= (earlier.reply?.length ?? 0) &&
    holdsReply(messages, [earlier])
  );
}

/**
 * Finds a fold between `previous` and the `next` request of its conversation. `since` are the other requests that came
 * between the two. `lastSummaries` are those of the fold before: to summarise that summary again is a fold too,
 * although it removes nothing else. A change to the system prompt or to reasoning alone is no fold.
 */
export function findFold<Request extends Exchange>(
  previous: Request,
  next: readonly Message[],
  { since = [], lastSummaries = [] }: { since?: readonly Request[]; lastSummaries?: readonly Exchange[] } = {},
): FoundFold<Request> | undefined {
  const [old, now] = [conversationOf(previous.messages), conversationOf(next)];
  const [oldKeys, newKeys] = [old.map(contentKey), now.map(contentKey)];
  const [had, kept] = [new Set(oldKeys), new Set(newKeys)];
  const again = since.filter((request) => lastSummaries.some((earlier) => summarisesAgain(request, earlier)));
  if (!dropsHistory(old, now, kept))
    return holdsReply(now, again) ? { summaries: again, mayBeRewind: false } : undefined;
  const changed = oldKeys.findIndex((key, index) => key !== newKeys[index]);
  // A model's stock phrases recur in any conversation, so a plain reply does not count as kept.
  const keepsLater = old
    .slice(changed)
    .some(
      (message) => (message.role !== "assistant" || toolCallsOf(message).length > 0) && kept.has(contentKey(message)),
    );
  const last = old.at(-1);
  const written = now.filter((message) => !had.has(contentKey(message)));
  // An agent can ask for the summary at the end of the conversation itself, and then leaves that question out.
  const inContext =
    last?.role === "user" && !kept.has(contentKey(last)) && (keepsLater || holdsReply(written, [previous]));
  const summaries = [...(inContext ? [previous] : []), ...since.filter((request) => quotesSeveral(request, old))];
  // A request that only stops short of the previous one is a rewind, whatever came between them.
  return { summaries, mayBeRewind: changed >= now.length || (!keepsLater && summaries.length === 0) };
}

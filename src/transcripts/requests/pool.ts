import { attachmentsOf } from "../../conversation/attachments.js";
import { fullTextOf, type Json, type Message, type Part, system } from "../../conversation/message.js";
import { SHORTEST_UNIQUE_ID } from "../api-usage.js";
import { LIMITS, overLimit } from "../limits.js";
import type { Reading } from "../reading.js";
import { decoded, listOf, messagesIn } from "./any-messages.js";

const SAMPLES = 24;
const LONGEST_SAMPLED = 32_000;
const MOST_ALIKE = 8;
const RECENT_LISTS = 32;
const RECENT_CHARS = 32e6;
const COMPARED_END = 64;

const bodyOf = (part: Part): string => (part.type === "tool-call" ? part.arguments : (part.text ?? ""));
const labelOf = (part: Part): string => (part.type === "tool-call" ? part.id + part.name : part.type);

/** The texts that make up a message. They are not joined, since that would copy them. */
function textsOf(message: Message): string[] {
  if (message.role === "assistant") return message.content.flatMap((part) => [labelOf(part), bodyOf(part)]);
  const files = attachmentsOf(message).map(({ data, url, fileId }) => data ?? url ?? fileId ?? "");
  return [message.role === "tool" ? message.toolCallId : message.role, message.content, ...files];
}

/** Reads only a few characters of a long text, so that messages with one fingerprint still have to be compared. */
function fingerprintOf(texts: readonly string[], { role }: Message): number {
  const hasId = role === "tool" && (texts[0] as string).length >= SHORTEST_UNIQUE_ID;
  let hash = 0;
  for (const text of texts) {
    const step = Math.max(1, Math.floor(text.length / SAMPLES));
    hash = Math.imul(hash ^ text.length, 0x01000193);
    // Reading a text that was put together from pieces copies it, so it is spared where the rest tells enough.
    if (hasId ? text !== texts[0] : role === "user" && text.length > LONGEST_SAMPLED) continue;
    for (let at = text.length - 1; at >= 0; at -= step) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  }
  return hash >> 2;
}

/** Every request repeats its history. The pool keeps one object for equal messages, which saves memory and comparing. */
export class MessagePool {
  private readonly known = new Map<number, Message[]>();
  private recent: { text: string; messages: Message[] }[] = [];
  private chars = 0;

  constructor(private readonly reading: Reading) {}

  /** Past the limit, later calls are billed without their messages. */
  get isFull(): boolean {
    if (this.chars <= LIMITS.conversationBytes) return false;
    const what = overLimit("the text of the messages, without repeats,", LIMITS.conversationBytes);
    this.reading.doubt(`${what}, so later calls are only billed`);
    return true;
  }

  message(message: Message): Message {
    const texts = textsOf(message);
    const fingerprint = fingerprintOf(texts, message);
    const alike = this.known.get(fingerprint);
    const same = alike?.find((other) => {
      const others = textsOf(other);
      return other.role === message.role && others.length === texts.length && others.every((t, at) => t === texts[at]);
    });
    if (same) return same;
    for (const text of texts) this.chars += text.length;
    this.known.set(fingerprint, alike ? [message, ...alike.slice(0, MOST_ALIKE)] : [message]);
    return message;
  }

  text(text: string | undefined): string | undefined {
    return text ? fullTextOf(this.message(system(text))) : undefined;
  }

  /** The messages of a list, or nothing if it holds none. */
  list(logged: Json | undefined): Message[] | undefined {
    const messages: Message[] = [];
    for (const item of listOf(logged)) {
      for (const message of messagesIn(item, this.reading.keepAttachments)) messages.push(this.message(message));
    }
    return messages.length > 0 ? messages : undefined;
  }

  /** The same for JSON text. Where it only adds to a recent list, only the addition is parsed. */
  listIn(text: string): Message[] | undefined {
    const earlier = this.recent.findLast(({ text: old }) => {
      const end = old.length - 1;
      const start = Math.max(0, end - COMPARED_END);
      return (
        text[end] === "," && text.startsWith(old.slice(start, end), start) && text.slice(0, end) === old.slice(0, end)
      );
    });
    const added = this.list(decoded(earlier ? `[${text.slice(earlier.text.length)}` : text));
    const messages = added && (earlier?.messages.concat(added) ?? added);
    if (!messages || !text.endsWith("]")) return messages;
    let chars = 0;
    this.recent = [...this.recent.filter((list) => list !== earlier), { text, messages }]
      .slice(-RECENT_LISTS)
      .reverse()
      .filter((list) => {
        chars += list.text.length;
        return chars <= RECENT_CHARS;
      })
      .reverse();
    return messages;
  }
}

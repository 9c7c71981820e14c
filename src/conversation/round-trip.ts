import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { attachmentIn, type Content, contentOf, isImage, type Piece } from "./attachments.js";
import type { Message } from "./message.js";
import { type Fields, withNotes } from "./notes.js";
import { pairGroups } from "./tool-pairs.js";

// A conversion to or from a framework loses nothing. What only our message holds travels in the framework's as notes,
// and what only the framework's holds stays on ours as its `original`.

/** One framework's messages. Both functions take a message together with the tool results that follow it. */
export interface MessageFormat {
  name: string;
  /** `first` is the position of the first message in its list, for errors. */
  read(group: readonly unknown[], first: number): Message[];
  write(group: readonly Message[]): Fields[];
  /** Whether a message belongs to the group of the one before it. */
  follows(message: unknown, previous: unknown): boolean;
}

export const partSchema = z.looseObject({ type: z.string() });

export function plainPiece(part: Fields): Piece {
  return part.type === "text" ? String(part.text) : (attachmentIn(part) ?? `[${part.type}]`);
}

/** Reads the parts of a user message or a result. An attachment that stands before text gets a placeholder there. */
export function readContent(parts: readonly Fields[], notesOf: (part: Fields) => unknown): Content {
  const pieces = parts.map(plainPiece);
  const lastText = pieces.findLastIndex((piece) => typeof piece === "string");
  return contentOf(
    pieces.map((piece, index) => {
      if (typeof piece === "string") return piece;
      const place = index < lastText && { placeholder: isImage(piece) ? "[image]" : "[file]" };
      return withNotes({ ...piece, ...place }, notesOf(parts[index] ?? {}));
    }),
  );
}

function groupsOf(format: MessageFormat, list: readonly unknown[]): { first: number; group: unknown[] }[] {
  const groups: { first: number; group: unknown[] }[] = [];
  list.forEach((message, index) => {
    if (index > 0 && format.follows(message, list[index - 1])) groups.at(-1)?.group.push(message);
    else groups.push({ first: index, group: [message] });
  });
  return groups;
}

function writeAll(format: MessageFormat, messages: readonly Message[]): Fields[] {
  return pairGroups(messages).flatMap((group) => format.write(group));
}

/** Converts a framework's list, and leaves out what only the framework could use. */
export function readPlain(format: MessageFormat, list: readonly unknown[]): Message[] {
  return groupsOf(format, list).flatMap(({ first, group }) => format.read(group, first));
}

/** Converts a framework's list so that `writeWhole` gives it back. `offset` is where the list starts in a longer one. */
export function readWhole(format: MessageFormat, list: readonly unknown[], offset = 0): Message[] {
  return groupsOf(format, list).flatMap(({ first, group }) => {
    const messages = format.read(group, offset + first);
    const [head] = messages;
    if (!head || isDeepStrictEqual(writeAll(format, messages), group)) return messages;
    return messages.with(0, { ...head, original: { format: format.name, messages: group } });
  });
}

export function withoutOriginal(message: Message): Message {
  if (!message.original) return message;
  const { original: _original, ...plain } = message;
  return plain;
}

/** Converts to a framework's list. An original is used as long as the messages that were read from it are unchanged. */
export function writeWhole(format: MessageFormat, messages: readonly Message[]): Fields[] {
  return pairGroups(messages).flatMap((group) => {
    const { original } = group[0] ?? {};
    const plain = group.map(withoutOriginal);
    const holds = original?.format === format.name && isDeepStrictEqual(format.read(original.messages, 0), plain);
    return holds ? (original.messages as Fields[]) : format.write(plain);
  });
}

import { imageMeta } from "image-meta";
import type { Attachment, Message } from "./message.js";
import { type Fields, withNotes } from "./notes.js";

/** A stretch of a message's text, or one of its attachments. */
export type Piece = string | Attachment;
export type Content = { content: string; attachments?: Attachment[] };

const MEDIA_PART = /^(input_)?(image|file|document|audio|video|media)/;
const DATA_URL = /^data:([^;,]*)[^,]*;base64,/;
const URL_SCHEME = /^[a-z][a-z\d+.-]{0,20}:/i;

export function attachmentsOf(message: Message): readonly Attachment[] {
  return (message.role === "user" || message.role === "tool" ? message.attachments : undefined) ?? [];
}

/** The message with only its text, in which the placeholders remain. */
export function withoutAttachments<M extends Message>(message: M): M {
  if (!("attachments" in message)) return message;
  const { attachments: _attachments, ...text } = message;
  return text as M;
}

/** The message as the releases before attachments converted it: what has a placeholder is only that placeholder. */
export function withPlaceholdersOnly(message: Message): Message {
  const all = attachmentsOf(message);
  const attachments = all.filter(({ placeholder }) => placeholder === undefined);
  if (attachments.length === all.length) return message;
  return { ...withoutAttachments(message), ...(attachments.length > 0 && { attachments }) };
}

export function isImage({ mediaType }: Attachment): boolean {
  return mediaType.startsWith("image");
}

/** The attachment's address, or its bytes as a data URL. */
export function urlOf({ mediaType, data, url }: Attachment): string | undefined {
  return data === undefined ? url : `data:${mediaType};base64,${data}`;
}

/** The size and format that an image's header states, or nothing if it cannot be read. */
export function imageHeader(base64: string): ReturnType<typeof imageMeta> | undefined {
  try {
    return imageMeta(Buffer.from(base64, "base64"));
  } catch {
    return undefined;
  }
}

/** Text and attachments in the order in which they are sent. An attachment without a place follows the text. */
export function piecesOf({ content, attachments = [] }: Content): Piece[] {
  const waiting = [...attachments];
  const pieces: Piece[] = [];
  for (const line of content === "" ? [] : content.split("\n")) {
    const placed = waiting.findIndex(({ placeholder }) => placeholder === line);
    const last = pieces.at(-1);
    if (placed !== -1) pieces.push(...waiting.splice(placed, 1));
    else if (typeof last === "string") pieces[pieces.length - 1] = `${last}\n${line}`;
    else pieces.push(line);
  }
  return [...pieces, ...waiting.map(({ placeholder: _gone, ...attachment }) => attachment)];
}

/** The reverse of `piecesOf`. */
export function contentOf(pieces: readonly Piece[]): Content {
  const content = pieces.flatMap((piece) => (typeof piece === "string" ? piece : (piece.placeholder ?? []))).join("\n");
  const attachments = pieces.filter((piece) => typeof piece !== "string");
  return { content, ...(attachments.length > 0 && { attachments }) };
}

function isFields(value: unknown): value is Fields {
  const isData = value instanceof URL || value instanceof ArrayBuffer || ArrayBuffer.isView(value);
  return typeof value === "object" && value !== null && !isData;
}

function firstText(...values: unknown[]): string | undefined {
  return values.find((value): value is string => typeof value === "string" && value !== "");
}

function sourceOf(fields: Fields): Partial<Attachment> | undefined {
  const { type, data, image, image_url, file_data, base64, url, file_url, text } = fields;
  if (type === "text" || fields.source_type === "text")
    return { data: Buffer.from(firstText(data, text) ?? "").toString("base64") };
  const held = [data, image, image_url, file_data, base64, url, file_url].find((value) => value && !isFields(value));
  if (held instanceof ArrayBuffer || held instanceof Uint8Array)
    return { data: Buffer.from(new Uint8Array(held)).toString("base64") };
  if (held !== undefined) {
    const address = String(held);
    const [prefix, mediaType] = DATA_URL.exec(address) ?? [];
    if (prefix) return { data: address.slice(prefix.length), mediaType };
    return URL_SCHEME.test(address) ? { url: address } : { data: address };
  }
  // The AI SDK lists a stored file's id under the name of each provider that has it.
  const ids = [fields.file_id, fields.fileId, fields.providerReference, fields.reference, image, data];
  const fileId = firstText(...ids.flatMap((id) => (isFields(id) ? Object.values(id) : id)), fields.id);
  return fileId === undefined ? undefined : { fileId };
}

function guessedType(partType: string, { data }: Partial<Attachment>, format: unknown): string {
  if (partType.includes("audio")) return `audio/${firstText(format) ?? "*"}`;
  if (!partType.includes("image")) return "application/pdf";
  return `image/${(data && imageHeader(data)?.type?.replace("jpg", "jpeg")) || "*"}`;
}

/**
 * The image or file in a content part, if it holds one. The three APIs, the AI SDK, LangChain and agents' logs all
 * say the same few things under different names, some of them one level down.
 */
export function attachmentIn(part: Fields): Attachment | undefined {
  const type = String(part.type);
  if (!MEDIA_PART.test(type)) return undefined;
  const nested = [part.source, part.image_url, part.file, part.input_audio, part.data, part.metadata].find(isFields);
  const fields = { ...part, ...nested };
  const source = sourceOf(fields);
  if (!source) return undefined;
  const stated = firstText(source.mediaType, fields.mediaType, fields.media_type, fields.mimeType, fields.mime_type);
  const name = firstText(fields.filename, fields.title);
  const detail = firstText(fields.detail);
  return {
    ...source,
    mediaType: stated ?? guessedType(type, source, fields.format),
    ...(name && { name }),
    ...(detail && { detail }),
  };
}

/** The parts of an API's message. One that is not text is named in its place, and kept if it is an attachment. */
export function contentOfParts(parts: readonly Fields[]): Content {
  return contentOf(
    parts.map((part): Piece => {
      const text = part.text ?? part.refusal;
      if (typeof text === "string") return text;
      const placeholder = `[${part.type}]`;
      const attachment = attachmentIn(part);
      return attachment ? withNotes({ ...attachment, placeholder }, part.foldcheck) : placeholder;
    }),
  );
}

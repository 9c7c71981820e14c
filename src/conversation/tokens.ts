import { createRequire } from "node:module";
import { LRUCache } from "lru-cache";
import { attachmentsOf, imageHeader, isImage } from "./attachments.js";
import { DEFAULT_IMAGE_RULE, type ImageRule } from "./image-rules.js";
import { type Attachment, fullTextOf, type Message, partsOf, type ToolSpec } from "./message.js";

type Tokeniser = typeof import("gpt-tokenizer/encoding/o200k_base");

export const MESSAGE_OVERHEAD = 4;
/** Code runs to three or four bytes a token, and hexadecimal to about two. */
export const BYTES_PER_TOKEN_AT_LEAST = 2;
const MEMO_CHARACTERS = 8_000_000;
/** V8 hashes a longer string by its length alone. */
const LONGEST_MEMO_KEY = 16_000;
/** Base64 of encrypted text runs to about six characters for each token that it hides. */
export const OPAQUE_CHARS_PER_TOKEN = 6;
/** No token crosses these line starts, so the lines' counts add up to the text's. */
const LINE_START = /(?<=\n)(?=[ \t]*[^\s/])/;
/** Byte-pair merging is quadratic in the length of an unbroken run, so long runs are cut. */
const LONG_RUN = /(?<!\S)\S{200,}|(?<!\s)\s{200,}/g;
const RUN_PIECE = 200;
const SPECIAL_TOKENS_AS_TEXT = { disallowedSpecial: new Set<string>() };

let tokeniser: Tokeniser | undefined;
const counts = new LRUCache<string, number>({
  maxSize: MEMO_CHARACTERS,
  sizeCalculation: (_, text) => text.length + 1,
});

/** The same lines and messages are counted again at every turn, in every slice and by the simulator. */
function countOnce(text: string, count: (text: string) => number): number {
  if (text.length > LONGEST_MEMO_KEY) return count(text);
  const known = counts.get(text);
  if (known !== undefined) return known;
  const tokens = count(text);
  counts.set(text, tokens);
  return tokens;
}

function countLine(line: string): number {
  // Loaded on first use: its tables take 200 ms, which most commands never need.
  tokeniser ??= createRequire(import.meta.url)("gpt-tokenizer/encoding/o200k_base") as Tokeniser;
  let tokens = 0;
  let start = 0;
  for (const run of line.matchAll(LONG_RUN)) {
    for (let end = run.index + RUN_PIECE; end <= run.index + run[0].length; end += RUN_PIECE) {
      tokens += tokeniser.countTokens(line.slice(start, end), SPECIAL_TOKENS_AS_TEXT);
      start = end;
    }
  }
  return tokens + tokeniser.countTokens(line.slice(start), SPECIAL_TOKENS_AS_TEXT);
}

function countLines(text: string): number {
  return text.split(LINE_START).reduce((tokens, line) => tokens + countOnce(line, countLine), 0);
}

/** Tokens by OpenAI's o200k tokeniser. For any other model this is an estimate. */
export function countText(text: string): number {
  return countOnce(text, countLines);
}

/** Stands in for an image that is given by its address or cannot be read. */
const UNKNOWN_IMAGE = { width: 1024, height: 1024 };
/** A PDF's page is sent as its text and as an image. Anthropic gives 1,500 to 3,000 tokens for the text. */
const PDF_PAGE = { textTokens: 1500, size: { width: 850, height: 1100 } };
const PDF_PAGE_OBJECT = /\/Type\s*\/Page\b/g;
const OTHER_FILE_TOKENS = 1000;

/** An image's tokens by a provider's rule. A text file counts as its text, and any other file is a rough estimate. */
export function countAttachment(attachment: Attachment, rule: ImageRule = DEFAULT_IMAGE_RULE): number {
  const { mediaType, data = "", detail } = attachment;
  if (isImage(attachment)) {
    const header = imageHeader(data);
    return rule(header?.width && header.height ? header : UNKNOWN_IMAGE, detail);
  }
  const text = (): string => Buffer.from(data, "base64").toString();
  if (data && /^text\/|json|xml$/.test(mediaType)) return countText(text());
  if (mediaType !== "application/pdf") return OTHER_FILE_TOKENS;
  return (text().match(PDF_PAGE_OBJECT)?.length ?? 1) * (PDF_PAGE.textTokens + rule(PDF_PAGE.size));
}

const attachmentCounts = new WeakMap<Attachment, Attachment & { tokens: number }>();

function countAttachmentOnce(attachment: Attachment): number {
  const known = attachmentCounts.get(attachment);
  if (known && known.data === attachment.data) return known.tokens;
  const tokens = countAttachment(attachment);
  attachmentCounts.set(attachment, { ...attachment, tokens });
  return tokens;
}

// The text is kept beside its count because a user's code may edit a message in place.
const messageCounts = new WeakMap<Message, { text: string; tokens: number }>();

function countWritten(message: Message): number {
  const text = fullTextOf(message);
  const known = messageCounts.get(message);
  if (known?.text === text) return known.tokens;
  let tokens = MESSAGE_OVERHEAD + countText(text);
  for (const part of partsOf(message)) {
    if (part.type === "opaque" && part.text === undefined) {
      tokens += Math.ceil(JSON.stringify(part.provider.block).length / OPAQUE_CHARS_PER_TOKEN);
    }
  }
  messageCounts.set(message, { text, tokens });
  return tokens;
}

export function countMessage(message: Message): number {
  let tokens = countWritten(message);
  for (const attachment of attachmentsOf(message)) tokens += countAttachmentOnce(attachment);
  return tokens;
}

/** The size of a prompt: its messages and, if given, its tool definitions. Text counts by o200k, images by Claude's rule. */
export function countTokens(messages: readonly Message[], tools: readonly ToolSpec[] = []): number {
  let tokens = 0;
  for (const message of messages) tokens += countMessage(message);
  for (const tool of tools) tokens += countText(JSON.stringify(tool));
  return tokens;
}

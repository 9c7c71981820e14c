import { stat } from "node:fs/promises";
import { isObject, type Json } from "../conversation/message.js";
import { InputError } from "../errors.js";
import { UnpackError } from "./bytes.js";
import { FORMATS } from "./formats/index.js";
import { refuseUnread } from "./formats/unread.js";
import { LIMITS, overLimit } from "./limits.js";
import type { Log } from "./log.js";
import { notePrivateText } from "./private.js";
import { type FormatReader, Reading } from "./reading.js";
import { eachRecord } from "./records.js";

/** Claude Code can open a file with many lines of bookkeeping. */
const MOST_LINES_BEFORE_FORMAT = 1000;

export interface ReadOptions {
  /** Keep each message's text. Without it, memory does not grow with the length of the messages. */
  keepText?: boolean | "if-it-fits";
  /**
   * Follow all that the log shows of the context: what a compaction kept or attached, edits and rollbacks. It is an
   * option because fixtures of generators 1 and 2 hold requests that were built without these.
   */
  exactContext?: boolean;
  /** Keep images and files too. Without it, the text only names them. */
  keepAttachments?: boolean;
  /** Called with the size of each piece that has been read. */
  onBytes?: (bytes: number) => void;
}

function unknownFormat([damage]: readonly string[]): InputError {
  const known = FORMATS.map((format) => format.title).join(", ");
  return new InputError(
    `not a transcript in a known format${damage ? ` (${damage})` : ""}. Known: ${known}, in UTF-8.`,
  );
}

async function readRecords(path: string, options: ReadOptions): Promise<Log> {
  const { keepText: wanted = false, exactContext, keepAttachments, onBytes } = options;
  const { size } = await stat(path);
  const keepText = wanted === "if-it-fits" ? size <= LIMITS.conversationBytes : wanted;
  const limit = keepText ? LIMITS.conversationBytes : LIMITS.fileBytes;
  if (size > limit) throw new InputError(overLimit("the file", limit));
  const reading = new Reading(keepText, keepAttachments, exactContext);
  let reader: FormatReader | undefined;
  let unplaced = 0;
  const waiting: (() => void)[] = [];
  const giveUpIfLost = (): void => {
    if (!reader && ++unplaced > MOST_LINES_BEFORE_FORMAT) throw unknownFormat(reading.warnings);
  };
  const damaged = (warning: string): void => {
    reading.damaged(warning);
    giveUpIfLost();
  };
  const add = (record: Json, place: string, position: number): void => {
    if (!isObject(record)) {
      damaged(`${place} ${position} is left out: it is not a JSON object`);
      return;
    }
    const read = (): void => reading.attempt(place, position, () => reader?.add(record, position));
    if (reader) {
      read();
      return;
    }
    refuseUnread(record);
    reader = FORMATS.find((format) => format.recognises(record))?.open(reading);
    waiting.push(read);
    if (reader) for (const waited of waiting.splice(0)) waited();
    giveUpIfLost();
  };
  const value = (parsed: Json, line: number): void => {
    if (reader || !Array.isArray(parsed)) add(parsed, "line", line);
    else for (const [index, item] of parsed.entries()) add(item, "item", index + 1);
  };
  await eachRecord(path, { mostBytes: limit, value, damaged, progress: onBytes }).catch((error) => {
    if (!(error instanceof UnpackError)) throw error;
    if (!reader) throw new InputError(`it cannot be unpacked: ${error.message}`);
    reading.damaged(`its end is left out, since it cannot be unpacked: ${error.message}`);
  });
  if (!reader) throw unknownFormat(reading.warnings);
  const history = reader.finish();
  const { unknownEntries, warnings, doubts } = reading;
  return { ...history, unknownEntries: Object.fromEntries(unknownEntries), warnings, doubts };
}

/** Reads a transcript in any known format. Throws an `InputError` that opens with the path. */
export async function readLog(path: string, options: ReadOptions = {}): Promise<Log> {
  try {
    const log = await readRecords(path, options);
    if (options.keepText) notePrivateText(path, log);
    return log;
  } catch (error) {
    const usersFault = error instanceof InputError || (error instanceof Error && "syscall" in error);
    throw usersFault ? new InputError(`${path}: ${error.message}`) : error;
  }
}

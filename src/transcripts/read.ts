import { stat } from "node:fs/promises";
import { isObject, type Json } from "../conversation/message.js";
import { InputError } from "../errors.js";
import { sum } from "../stats/sum.js";
import { UnpackError } from "./bytes.js";
import { mainFileOf, withScreen } from "./formats/cline.js";
import { FORMATS } from "./formats/index.js";
import { refuseUnread } from "./formats/unread.js";
import { LIMITS, overLimit } from "./limits.js";
import { isSaid, type Log } from "./log.js";
import { notePrivateText } from "./private.js";
import { type FormatReader, Reading, UnreadFormat } from "./reading.js";
import { eachRecord } from "./records.js";

/** Claude Code can open a file with many lines of bookkeeping. */
const MOST_LINES_BEFORE_FORMAT = 1000;

export interface ReadOptions {
  /** Keep each message's text. Without it, memory does not grow with the length of the messages. */
  keepText?: boolean | "if-it-fits";
  /**
   * Follow all that the log shows of the context: what a compaction kept or attached, edits and rollbacks. It is an
   * option because fixtures of generators 1 and 2 hold requests that were built without these. A file that no release
   * could read is in no such fixture, so it is always read this way.
   */
  exactContext?: boolean;
  /** Without `exactContext`, refuse what no release could read. */
  releasedFormatsOnly?: boolean;
  /** Keep images and files too. Without it, the text only names them. */
  keepAttachments?: boolean;
  /** Called with the size of each piece that has been read. */
  onBytes?: (bytes: number) => void;
}

function unknownFormat([damage]: readonly string[]): InputError {
  const known = FORMATS.map((format) => format.title).join(", ");
  return new UnreadFormat(
    `not a transcript in a known format${damage ? ` (${damage})` : ""}. Known: ${known}, in UTF-8.`,
  );
}

async function readRecords(path: string, options: ReadOptions): Promise<Log[]> {
  const { keepText: wanted = false, exactContext, keepAttachments, onBytes } = options;
  const { size } = await stat(path);
  const keepText = wanted === "if-it-fits" ? size <= LIMITS.conversationBytes : wanted;
  const limit = keepText ? LIMITS.conversationBytes : LIMITS.fileBytes;
  if (size > limit) throw new InputError(overLimit("the file", limit));
  const reading = new Reading(keepText, keepAttachments, exactContext, path);
  const formats = FORMATS.filter((format) => exactContext || !format.needsExactContext);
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
    const format = formats.find((one) => one.recognises(record));
    if (!format?.needsExactContext) refuseUnread(record, exactContext);
    reader = format?.open(reading);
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
  const histories = [reader.finish()].flat();
  const [only] = histories;
  if (only?.format === "cline" && !only.missing) histories[0] = await withScreen(path, only, reading);
  const { unknownEntries, warnings, doubts } = reading;
  const ofFile = { unknownEntries: Object.fromEntries(unknownEntries), warnings, doubts };
  return histories.map((history, index) => ({
    ...history,
    ...(histories.length > 1 && { conversation: index + 1 }),
    ...(index === 0 ? ofFile : { unknownEntries: {}, warnings: [], doubts: [] }),
  }));
}

async function readAsRecorded(path: string, options: ReadOptions): Promise<Log[]> {
  if (options.exactContext || options.releasedFormatsOnly) return readRecords(path, options);
  const logs = await readRecords(path, options).catch((error): Log[] => {
    if (error instanceof UnreadFormat) return [];
    throw error;
  });
  return logs[0]?.entries.length ? logs : readRecords(path, { ...options, exactContext: true });
}

/** Reads the conversations of a file in any known format. Throws an `InputError` that opens with the path. */
export async function readConversations(path: string, options: ReadOptions = {}): Promise<Log[]> {
  try {
    const logs = await readAsRecorded(path, options);
    if (options.keepText) for (const log of logs) notePrivateText(path, log);
    return logs;
  } catch (error) {
    const usersFault = error instanceof InputError || (error instanceof Error && "syscall" in error);
    throw usersFault ? new InputError(`${path}: ${error.message}`) : error;
  }
}

/** Reads the conversation of a file or, if it holds several, the longest. */
export async function readLog(path: string, options: ReadOptions = {}): Promise<Log> {
  const logs = await readConversations(options.exactContext ? mainFileOf(path) : path, options);
  const [first] = logs as [Log];
  if (logs.length === 1) return first;
  const lengthOf = ({ entries }: Log): number => sum(entries.filter(isSaid).map(({ chars }) => chars));
  const longest = logs
    .map((log) => ({ log, length: lengthOf(log) }))
    .reduce((a, b) => (b.length > a.length ? b : a)).log;
  const { unknownEntries, warnings, doubts } = first;
  const chosen = `the file holds ${logs.length} conversations, and the longest is taken`;
  return { ...longest, unknownEntries, warnings: [...warnings, chosen], doubts };
}

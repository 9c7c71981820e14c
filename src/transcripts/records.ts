import { createReadStream } from "node:fs";
import type { Json } from "../conversation/message.js";
import { InputError, messageOf } from "../errors.js";
import { LIMITS, nestsTooDeep, overLimit } from "./limits.js";

const NEWLINE = 10;
/** A first line that leaves a list or an object open for the next. */
const OPENS_DOCUMENT = /^\[|^\{(.*[[{,])?$/s;

export interface RecordSink {
  value(value: Json, line: number): void;
  damaged(warning: string): void;
  progress?(bytes: number): void;
}

/** Unlike `readline`, this refuses a line that never ends before it fills the memory. */
async function eachLine(path: string, sink: RecordSink, take: (text: string, line: number) => void): Promise<void> {
  let line = 0;
  let pending: Buffer[] = [];
  let pendingBytes = 0;
  for await (const chunk of createReadStream(path, { highWaterMark: 256 * 1024 }) as AsyncIterable<Buffer>) {
    for (let start = 0; start < chunk.length; ) {
      const end = chunk.indexOf(NEWLINE, start);
      const piece = chunk.subarray(start, end === -1 ? undefined : end);
      pending.push(piece);
      pendingBytes += piece.length;
      if (pendingBytes > LIMITS.valueBytes) throw new InputError(overLimit(`line ${line + 1}`, LIMITS.valueBytes));
      if (end === -1) break;
      take((pending.length === 1 ? piece : Buffer.concat(pending)).toString(), ++line);
      pending = [];
      pendingBytes = 0;
      start = end + 1;
    }
    if (line > LIMITS.lines) throw new InputError(`the file is over the limit of ${LIMITS.lines} lines`);
    sink.progress?.(chunk.length);
  }
  take(Buffer.concat(pending).toString(), line + 1);
}

function parse(text: string, line: number): Json | SyntaxError {
  if (nestsTooDeep(text)) throw new InputError(`line ${line} is nested deeper than the limit of ${LIMITS.nesting}`);
  try {
    return JSON.parse(text);
  } catch (error) {
    return error as SyntaxError;
  }
}

/** Hands over each line of a JSONL file, or the one value of a JSON document that spans lines. */
export async function eachRecord(path: string, sink: RecordSink): Promise<void> {
  let first = true;
  let document: string[] | undefined;
  let documentLength = 0;
  let broken: number | undefined;
  await eachLine(path, sink, (raw, line) => {
    // Trimming also takes off a byte-order mark and a carriage return.
    const text = raw.trim();
    if (document) {
      documentLength += raw.length;
      if (documentLength > LIMITS.valueBytes) throw new InputError(overLimit("the JSON document", LIMITS.valueBytes));
      document.push(text);
      return;
    }
    if (text === "") return;
    if (broken) sink.damaged(`line ${broken} is left out: it is not valid JSON`);
    broken = undefined;
    const value = parse(text, line);
    if (!(value instanceof SyntaxError)) sink.value(value, line);
    else if (first && OPENS_DOCUMENT.test(text)) document = [text];
    else broken = line;
    first = false;
  });
  if (broken) sink.damaged(`line ${broken} is left out: the file ends before the line is complete`);
  if (!document) return;
  const value = parse(document.join("\n"), 1);
  if (value instanceof SyntaxError) throw new InputError(`not valid JSON: ${messageOf(value)}`);
  sink.value(value, 1);
}

import { shapeOverLimit } from "../conversation/json-shape.js";
import type { Json } from "../conversation/message.js";
import { InputError } from "../errors.js";
import { bytesOf } from "./bytes.js";
import { LIMITS, overLimit } from "./limits.js";

const NEWLINE = 10;
const SHAPE_PROBLEMS = {
  nesting: `is nested deeper than the limit of ${LIMITS.nesting}`,
  containers: `is over the limit of ${LIMITS.containers} lists and objects`,
};

export interface RecordSink {
  /** The most that the file may hold once it is unpacked. */
  mostBytes: number;
  value(value: Json, line: number): void;
  damaged(warning: string): void;
  progress?(bytes: number): void;
}

/** Unlike `readline`, this refuses a line that never ends before it fills the memory. */
async function eachLine(path: string, sink: RecordSink, take: (text: string, line: number) => void): Promise<void> {
  let line = 0;
  let bytes = 0;
  // The start of a line that the next chunk goes on with.
  const pending: Buffer[] = [];
  let pendingBytes = 0;
  const keep = (piece: Buffer): void => {
    pendingBytes += piece.length;
    if (pendingBytes > LIMITS.valueBytes) throw new InputError(overLimit(`line ${line + 1}`, LIMITS.valueBytes));
    pending.push(Buffer.from(piece));
  };
  const flush = (): string => {
    pendingBytes = 0;
    return Buffer.concat(pending.splice(0)).toString();
  };
  for await (const chunk of bytesOf(path, sink.progress)) {
    bytes += chunk.length;
    if (bytes > sink.mostBytes) throw new InputError(overLimit("the unpacked file", sink.mostBytes));
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end !== -1; end = chunk.indexOf(NEWLINE, start)) {
      if (pending.length > 0) keep(chunk.subarray(0, end));
      take(pending.length > 0 ? flush() : chunk.toString("utf8", start, end), ++line);
      start = end + 1;
    }
    if (start < chunk.length) keep(chunk.subarray(start));
    if (line > LIMITS.lines) throw new InputError(`the file is over the limit of ${LIMITS.lines} lines`);
  }
  take(flush(), line + 1);
}

function parse(text: string, line?: number): Json | SyntaxError {
  const limit = shapeOverLimit(text, LIMITS);
  if (limit) throw new InputError(`${line ? `line ${line}` : "the JSON document"} ${SHAPE_PROBLEMS[limit]}`);
  try {
    return JSON.parse(text);
  } catch (error) {
    return error as SyntaxError;
  }
}

/** Tells a document that spans lines from a JSONL file whose first line is damaged. */
function opensDocument(first: string, second: Json | SyntaxError): boolean {
  return first.startsWith("[") || (first.startsWith("{") && second instanceof SyntaxError);
}

function parseDocument(text: string): Json {
  const value = parse(text);
  if (!(value instanceof SyntaxError)) return value;
  const [found, position] = / in JSON at position (\d+).*/.exec(value.message) ?? [""];
  const place = position ? ` on line ${text.slice(0, Number(position)).split("\n").length}` : "";
  throw new InputError(`not valid JSON${place}: ${value.message.replace(found, "")}`);
}

/** Hands over each line of a JSONL file, or the one value of a JSON document that spans lines. */
export async function eachRecord(path: string, sink: RecordSink): Promise<void> {
  let records = 0;
  let broken: { line: number; text: string } | undefined;
  let document: string[] | undefined;
  let documentLength = 0;
  await eachLine(path, sink, (raw, line) => {
    // Trimming also takes off a byte-order mark and a carriage return.
    const text = raw.trim();
    if (text === "") return;
    if (document) {
      documentLength += raw.length;
      if (documentLength > LIMITS.valueBytes) throw new InputError(overLimit("the JSON document", LIMITS.valueBytes));
      document[line - 1] = text;
      return;
    }
    const value = parse(text, line);
    if (++records === 2 && broken && opensDocument(broken.text, value)) {
      document = [];
      document[broken.line - 1] = broken.text;
      document[line - 1] = text;
    } else if (broken) sink.damaged(`line ${broken.line} is left out: it is not valid JSON`);
    broken = value instanceof SyntaxError ? { line, text } : undefined;
    if (!document && !(value instanceof SyntaxError)) sink.value(value, line);
  });
  if (document) sink.value(parseDocument(document.join("\n")), 1);
  else if (broken) sink.damaged(`line ${broken.line} is left out: it is the last and not valid JSON, as if cut off`);
}

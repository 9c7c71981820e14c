/// <reference lib="es2024.arraybuffer" />
import { shapeOverLimit } from "../conversation/json-shape.js";
import type { Json } from "../conversation/message.js";
import { InputError } from "../errors.js";
import { bytesOf } from "./bytes.js";
import { LIMITS, overLimit } from "./limits.js";

const NEWLINE = 10;
const KEPT_BYTES = 2 ** 20;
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

/**
 * Unlike `readline`, this refuses a line that never ends before it fills the memory. Once `take` returns the start of
 * a document, the rest of the file is not split, and the whole document is returned.
 */
async function eachLine(
  path: string,
  sink: RecordSink,
  take: (text: string, line: number) => string | undefined,
): Promise<string | undefined> {
  let line = 0;
  let opening: string | undefined;
  let bytes = 0;
  // What the next chunk goes on with. Shrinking it frees the memory at once, which a collector would do much later.
  const pending = new ArrayBuffer(0, { maxByteLength: LIMITS.valueBytes });
  let pendingBytes = 0;
  const keep = (piece: Buffer): void => {
    pendingBytes += piece.length;
    if (pendingBytes > LIMITS.valueBytes) {
      throw new InputError(overLimit(opening ? "the JSON document" : `line ${line + 1}`, LIMITS.valueBytes));
    }
    if (pendingBytes > pending.byteLength) pending.resize(pendingBytes);
    new Uint8Array(pending, pendingBytes - piece.length, piece.length).set(piece);
  };
  const flush = (): string => {
    const text = Buffer.from(pending, 0, pendingBytes).toString();
    pendingBytes = 0;
    if (pending.byteLength > KEPT_BYTES) pending.resize(0);
    return text;
  };
  for await (const chunk of bytesOf(path, sink.progress)) {
    bytes += chunk.length;
    if (bytes > sink.mostBytes) throw new InputError(overLimit("the unpacked file", sink.mostBytes));
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end !== -1 && !opening; end = chunk.indexOf(NEWLINE, start)) {
      if (pendingBytes > 0) keep(chunk.subarray(0, end));
      opening = take(pendingBytes > 0 ? flush() : chunk.toString("utf8", start, end), ++line);
      if (opening) keep(Buffer.from(opening));
      start = end + 1;
    }
    if (start < chunk.length) keep(chunk.subarray(start));
    if (line > LIMITS.lines) throw new InputError(`the file is over the limit of ${LIMITS.lines} lines`);
  }
  return opening ? flush() : take(flush(), line + 1);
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
  const document = await eachLine(path, sink, (raw, line) => {
    // Trimming also takes off a byte-order mark and a carriage return.
    const text = raw.trim();
    if (text === "") return undefined;
    const value = parse(text, line);
    if (++records === 2 && broken && opensDocument(broken.text, value)) {
      // Blank lines are kept, so that an error names the right line.
      return `${"\n".repeat(broken.line - 1)}${broken.text}${"\n".repeat(line - broken.line)}${text}\n`;
    }
    if (broken) sink.damaged(`line ${broken.line} is left out: it is not valid JSON`);
    broken = value instanceof SyntaxError ? { line, text } : undefined;
    if (!(value instanceof SyntaxError)) sink.value(value, line);
    return undefined;
  });
  if (document) sink.value(parseDocument(document), 1);
  else if (broken) sink.damaged(`line ${broken.line} is left out: it is the last and not valid JSON, as if cut off`);
}

import { closeSync, fstatSync, mkdirSync, openSync, readSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { isObject, type Json, type JsonObject } from "../conversation/message.js";
import { InputError, messageOf } from "../errors.js";
import { redactError } from "../models/redact.js";
import { listOf } from "../transcripts/requests/any-messages.js";
import { SERVE_LOG, StoreWriter } from "../transcripts/requests/stored.js";
import { parseJson } from "../wire/body.js";
import { responseOf } from "./reply.js";
import type { Exchanged, Served } from "./serve.js";

/** A body can carry a key of its own, such as that of an MCP server or of a gateway's upstream. */
const KEY_FIELD = /^(.*api[_-]?key|authorization(_token)?|.*secret.*|headers|extra_headers)$/i;
const OPENING = `{"format":"${SERVE_LOG.format}"`;

export interface LogFile {
  add(served: Served, exchanged: Exchanged): void;
  close(): void;
}

/** It leaves a tool's schema alone, where such a name is that of a parameter. */
function withoutKeyFields(value: Json): Json {
  if (Array.isArray(value)) return value.map(withoutKeyFields);
  if (!isObject(value)) return value;
  const masked = ([name, inner]: [string, Json]): [string, Json] => {
    if (name === "properties") return [name, inner];
    return [name, KEY_FIELD.test(name) ? "[key]" : withoutKeyFields(inner)];
  };
  return Object.fromEntries(Object.entries(value).map(masked));
}

function bodyIn(text: string): JsonObject {
  try {
    const body = parseJson(text);
    return isObject(body) ? body : {};
  } catch {
    return {};
  }
}

function lineOf(store: StoreWriter, served: Served, exchanged: Exchanged): object {
  const { number, path, status, simulated, prediction } = served;
  const { messages, input, system, instructions, tools, ...settings } = bodyIn(exchanged.request);
  const prompt = system ?? instructions;
  const { message, error, ...response } = responseOf(exchanged.response, exchanged.streamed);
  const { cause, place, previous } = prediction?.cacheBreak ?? {};
  return {
    number,
    at: new Date(exchanged.at).toISOString(),
    seconds: (exchanged.endedAt - exchanged.at) / 1000,
    path,
    status,
    ...(simulated && { simulated }),
    request: store.packed(withoutKeyFields(settings)),
    tools: store.list(listOf(tools).map(withoutKeyFields)),
    system: store.list(prompt ? [{ role: "system", content: prompt }] : []),
    messages: store.list(typeof input === "string" ? [{ role: "user", content: input }] : listOf(messages ?? input)),
    response: {
      ...response,
      message: message && store.packed(message),
      error: served.reported.error && redactError(served.reported.error),
    },
    cacheBreak: cause && { cause, previous, place },
    stored: store.take(),
  };
}

function openToAppend(path: string): number {
  mkdirSync(dirname(path), { recursive: true });
  const file = openSync(path, "a+", 0o600);
  const { size } = fstatSync(file);
  const start = Buffer.alloc(OPENING.length);
  if (size > 0 && (readSync(file, start, 0, start.length, 0) === 0 || start.toString() !== OPENING)) {
    closeSync(file);
    throw new Error("it holds something other than a log of `serve`. Choose another name");
  }
  // A server that was killed may have left half a line.
  writeFileSync(file, `${size > 0 ? "\n" : ""}${JSON.stringify(SERVE_LOG)}\n`);
  return file;
}

/** Adds each exchange to a file as it ends. If a write fails, `warn` is told once, and the traffic goes on. */
export function openLogFile(path: string, warn: (text: string) => void): LogFile {
  const store = new StoreWriter();
  let file: number | undefined;
  const close = (): void => {
    if (file !== undefined) closeSync(file);
    file = undefined;
  };
  try {
    if (/\.(gz|zst)$/i.test(path)) throw new Error("the log is not compressed. End its name in .jsonl");
    file = openToAppend(path);
  } catch (error) {
    throw new InputError(`--log ${path} cannot be written: ${messageOf(error)}.`);
  }
  return {
    add(served, exchanged) {
      try {
        if (file !== undefined) writeFileSync(file, `${JSON.stringify(lineOf(store, served, exchanged))}\n`);
      } catch (error) {
        close();
        warn(`--log ${path} ends before request ${served.number}: ${messageOf(error)}`);
      }
    },
    close,
  };
}

import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll } from "vitest";
import { fullTextOf } from "../conversation/message.js";
import { contextAfter } from "./context.js";
import { isSaid, type Said } from "./log.js";
import { readLog } from "./read.js";

export const FIELD = process.env.FIELD_DATA && join(process.env.FIELD_DATA, "transcripts");

/** A folder that is removed after the file's tests, and a way to put a log in it. */
export function scratch() {
  const folder = mkdtempSync(join(tmpdir(), "foldcheck-logs-"));
  afterAll(() => rmSync(folder, { recursive: true }));
  const save = (content: string | Buffer | readonly object[], name = "log.jsonl") => {
    writeFileSync(join(folder, name), Array.isArray(content) ? jsonl(content) : (content as string));
    return join(folder, name);
  };
  return { folder, save };
}

/** A log with its history and its last context, each message as a line of text. */
export async function readShown(path: string) {
  const log = await readLog(path, { keepText: true });
  const show = (entries: readonly Said[]) =>
    entries.map(({ kind, message }) => `${kind}: ${message && fullTextOf(message)}`);
  return { ...log, history: show(log.entries.filter(isSaid)), context: show(contextAfter(log.entries)) };
}

export const jsonl = (records: readonly object[]) => records.map((record) => `${JSON.stringify(record)}\n`).join("");

const START = Date.UTC(2026, 5, 1, 12);
export const timeAt = (seconds: number) => new Date(START + seconds * 1000).toISOString();

interface TurnOptions {
  seconds?: number;
  input?: number;
  read?: number;
  write?: number;
  output?: number;
  call?: string;
  text?: string;
  model?: string;
  stopReason?: string;
}

/** Version 1 entries, at $4 per million uncached tokens, $0.40 read, $5 written and $20 output. */
export const pi = {
  header: { type: "session", id: "s", thinkingLevel: "off" },
  user: (text: string) => ({ type: "message", message: { role: "user", content: [{ type: "text", text }] } }),
  result: (toolCallId: string, text: string) => ({
    type: "message",
    message: { role: "toolResult", toolCallId, content: [{ type: "text", text }] },
  }),
  turn: (options: TurnOptions = {}) => {
    const { seconds = 0, input = 0, read = 0, write = 0, output = 0, call, text = "ok" } = options;
    const cost = { input: input * 4e-6, cacheRead: read * 0.4e-6, cacheWrite: write * 5e-6, output: output * 20e-6 };
    const calls = call ? [{ type: "toolCall", id: call, name: "read", arguments: { path: "a.ts" } }] : [];
    return {
      type: "message",
      message: {
        role: "assistant",
        model: options.model ?? "claude-haiku-4-5",
        content: [{ type: "text", text }, ...calls],
        usage: { input, cacheRead: read, cacheWrite: write, output, cost },
        stopReason: options.stopReason ?? "stop",
        timestamp: START + seconds * 1000,
      },
    };
  },
};

export const claude = {
  line: (uuid: string, parentUuid: string | null, fields: object) => ({ uuid, parentUuid, ...fields }),
  user: (content: unknown, fields: object = {}) => ({ type: "user", message: { role: "user", content }, ...fields }),
  result: (id: string, content: string) => claude.user([{ type: "tool_result", tool_use_id: id, content }]),
  reply: (id: string, block: object, usage: object = {}, model = "claude-haiku-4-5") => ({
    type: "assistant",
    message: { id, model, content: [block], usage: { input_tokens: 10, cache_read_input_tokens: 0, ...usage } },
  }),
  call: (id: string) => ({ type: "tool_use", id, name: "Read", input: { path: id } }),
  text: (text: string) => ({ type: "text", text }),
};

export const codex = {
  line: (type: string, payload: object, seconds = 0) => ({ timestamp: timeAt(seconds), type, payload }),
  item: (payload: object, seconds = 0) => codex.line("response_item", payload, seconds),
  says: (role: string, text: string, seconds = 0) =>
    codex.item({ type: "message", role, content: [{ type: "input_text", text }] }, seconds),
  count: (total: number, input: number, cached = 0, seconds = 0) => {
    const last_token_usage = { input_tokens: input, cached_input_tokens: cached, output_tokens: input && 5 };
    const info = { total_token_usage: { input_tokens: total }, last_token_usage };
    return codex.line("event_msg", { type: "token_count", info }, seconds);
  },
};

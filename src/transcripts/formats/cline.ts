import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { z } from "zod";
import type { Json, JsonObject } from "../../conversation/message.js";
import { InputError } from "../../errors.js";
import { totalOf } from "../../models/prices.js";
import { fromInclusiveInput } from "../../models/usage.js";
import { hashOf } from "../id-index.js";
import { LIMITS } from "../limits.js";
import { type History, isSaid, type LogEntry, type Request } from "../log.js";
import {
  tokensSchema as count,
  type Format,
  type FormatReader,
  parseEntry,
  type Reading,
  textSchema,
} from "../reading.js";
import { eachRecord } from "../records.js";
import { decoded, listOf } from "../requests/any-messages.js";

// A task of Cline is a folder with two files. The history holds the messages, and what was shown on the screen holds
// the exact usage and the part of the history that is no longer sent.

const HISTORY = "api_conversation_history.json";
const SCREEN = "ui_messages.json";
/** Cline sends the results of its tools in the user's role too. What the user typed stands in one of these tags. */
export const TYPED_IN_CLINE = /<(task|feedback|user_message|answer)>/;

const modelInfo = z.object({ modelId: textSchema }).nullish();
const metricsSchema = z.object({
  ts: count,
  modelInfo,
  metrics: z.object({ tokens: z.object({ prompt: count, completion: count, cached: count }).nullish(), cost: count }),
});
const shownSchema = z.object({
  ts: z.number(),
  say: textSchema,
  text: textSchema,
  modelInfo,
  conversationHistoryIndex: z.number().nullish(),
  conversationHistoryDeletedRange: z.tuple([z.number(), z.number()]).nullish(),
});
const usageSchema = z.object({ tokensIn: count, tokensOut: count, cacheWrites: count, cacheReads: count, cost: count });
/** The second sums the requests that a return to a checkpoint removed, and the third those of sub-agents. */
const BILLED = new Set<unknown>(["api_req_started", "deleted_api_reqs", "subagent_usage"]);

export function isClineHistory(path: string): boolean {
  return basename(path) === HISTORY;
}

/** The file that a task is read from, so that its two files are billed once. Any other path stays as it is. */
export function mainFileOf(path: string): string {
  const history = join(dirname(path), HISTORY);
  return basename(path) === SCREEN && existsSync(history) ? history : path;
}

/** The request behind an assistant's message of the history. */
export function billMetrics(record: Json, reading: Reading): Request | undefined {
  const { ts, modelInfo, metrics } = parseEntry(metricsSchema, record);
  const [prompt, output, cached] = [
    metrics.tokens?.prompt ?? 0,
    metrics.tokens?.completion ?? 0,
    metrics.tokens?.cached ?? 0,
  ];
  const model = reading.model(modelInfo?.modelId);
  // The schema says that the prompt includes the cached tokens, but Cline passes on Claude's figure, which does not.
  const input = prompt < cached || /claude/i.test(model) ? prompt + cached : prompt;
  const usage = fromInclusiveInput(input, cached, 0, output);
  if (totalOf(usage) === 0) return undefined;
  return { model, at: ts ?? undefined, usage, cost: metrics.cost || undefined, cacheUnreported: true };
}

class ScreenReader implements FormatReader {
  readonly entries: LogEntry[] = [];
  readonly requests: Request[] = [];
  /** Each turn's request, with the index of the history's last message when it started. */
  readonly turns: { index: number | undefined; request: Request | undefined }[] = [];
  readonly deletions: { index: number; range: [number, number] }[] = [];

  constructor(private readonly reading: Reading) {}

  add(record: JsonObject, line: number): void {
    const shown = parseEntry(shownSchema, record);
    const { say, text, conversationHistoryIndex: index, conversationHistoryDeletedRange: range } = shown;
    if (range && String(range) !== String(this.deletions.at(-1)?.range)) {
      this.deletions.push({ index: index ?? 0, range });
      // The screen shows a deletion only after the start of the request that it was made for.
      const last = this.entries.findLastIndex(({ kind }) => kind === "turn");
      const at = say === "api_req_started" || last === -1 ? this.entries.length : last;
      this.entries.splice(at, 0, { kind: "compaction", line, summary: [], context: [] });
    }
    if (say === "user_feedback" || say === "task" || (say === "text" && line === 1)) {
      this.entries.push(this.reading.input("prompt", line, text ?? ""));
    }
    if (!BILLED.has(say)) return;
    const request = this.bill(shown);
    if (say !== "api_req_started") return;
    this.turns.push({ index: index ?? undefined, request });
    this.entries.push(this.reading.turn(line, [], request));
  }

  finish(): History {
    const { entries, requests } = this;
    return { format: "cline", entries, requests, missing: `its messages are in ${HISTORY}, which is not beside it` };
  }

  private bill({ ts, text, modelInfo }: z.infer<typeof shownSchema>): Request | undefined {
    const { tokensIn, tokensOut, cacheWrites, cacheReads, cost } = parseEntry(usageSchema, decoded(text ?? "{}"));
    const usage = {
      uncachedInput: tokensIn ?? 0,
      cacheRead: cacheReads ?? 0,
      cacheWrite: cacheWrites ?? 0,
      output: tokensOut ?? 0,
    };
    if (totalOf(usage) === 0) return undefined;
    const model = this.reading.model(modelInfo?.modelId);
    const key = hashOf(`${ts} ${totalOf(usage)}`);
    const request = { model, at: ts, usage, cost: cost || undefined, cacheUnreported: cacheReads == null, key };
    this.requests.push(request);
    return request;
  }
}

async function readScreen(path: string, reading: Reading): Promise<ScreenReader | undefined> {
  if (!existsSync(path)) return undefined;
  const screen = new ScreenReader(reading);
  const value = (list: Json): void => {
    for (const [index, item] of listOf(list).entries()) {
      reading.attempt(`${SCREEN}, item`, index + 1, () => screen.add(item as JsonObject, index + 1));
    }
  };
  const damaged = (warning: string): void => reading.damaged(`${SCREEN}: ${warning}`);
  await eachRecord(path, { mostBytes: LIMITS.valueBytes, value, damaged }).catch((error) => {
    if (!(error instanceof InputError || "syscall" in error)) throw error;
    damaged(error.message);
  });
  return screen.requests.length > 0 ? screen : undefined;
}

/** Gives a history the usage and the deletions of the file beside it. */
export async function withScreen(path: string, history: History, reading: Reading): Promise<History> {
  const screen = isClineHistory(path) ? await readScreen(join(dirname(path), SCREEN), reading) : undefined;
  if (!screen) {
    if (history.requests.some(({ usage }) => usage.cacheRead > 0)) {
      reading.damaged(`Cline's history adds cache writes to cache reads. To see cache misses, put ${SCREEN} beside it`);
    }
    return history;
  }
  const byIndex = new Map(screen.turns.map(({ index, request }) => [index, request]));
  const entries: LogEntry[] = [];
  let turns = 0;
  for (const entry of history.entries) {
    if (entry.kind === "turn") {
      const index = entry.line - 1;
      const inOrder = byIndex.has(undefined) ? screen.turns[turns++]?.request : undefined;
      const request = byIndex.get(index - 1) ?? byIndex.get(index - 2) ?? inOrder;
      if (request?.model === "unknown" && entry.request) request.model = entry.request.model;
      entry.request = request;
      const due = screen.deletions.findLastIndex((deletion) => deletion.index < index);
      const [first, last] = screen.deletions.splice(0, due + 1).at(-1)?.range ?? [];
      if (first !== undefined && last !== undefined) {
        const context = entries.filter(isSaid).filter(({ line }) => line - 1 < first || line - 1 > last);
        // Dropping messages takes no call, and where Cline asks for a summary, that is a turn.
        const free = { model: request?.model ?? "unknown", at: request?.at, usage: fromInclusiveInput(0, 0, 0, 0) };
        entries.push({ kind: "compaction", line: entry.line, summary: [], context, request: free });
      }
    }
    entries.push(entry);
  }
  return { ...history, entries, requests: screen.requests };
}

export const clineScreen: Format = {
  title: "Cline",
  needsExactContext: true,
  recognises: ({ ts, type, say }) => typeof ts === "number" && type === "say" && typeof say === "string",
  open: (reading) => new ScreenReader(reading),
};

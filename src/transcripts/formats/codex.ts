import { z } from "zod";
import { type JsonObject, jsonObjectSchema, type Part } from "../../conversation/message.js";
import { tiersOf } from "../../models/api-usage.js";
import { SHORTEST_UNIQUE_ID } from "../api-usage.js";
import { joinText, textContentSchema } from "../blocks.js";
import type { History, LogEntry, LoggedTurn, Request, Said } from "../log.js";
import {
  argumentsText,
  type Format,
  type FormatReader,
  parseEntry,
  type Reading,
  textSchema as text,
  timeOf,
} from "../reading.js";
import { waitBetween } from "../wait.js";
import { CodexBill } from "./codex-bill.js";
import { newestUserMessages, rollBack } from "./codex-history.js";
import { CodexReplay } from "./codex-replay.js";

const unknown = z.unknown().optional();
const metaSchema = z.object({
  id: text,
  forked_from_id: text,
  parent_thread_id: text,
  source: unknown,
  cli_version: text,
  model_provider: text.catch(undefined),
  base_instructions: z.object({ text }).nullish(),
});
const spawnedSchema = z.object({ subagent: z.object({ thread_spawn: z.object({}) }) });
const settingsSchema = z.object({
  model: text,
  effort: text,
  service_tier: text,
  collaboration_mode: z.object({ mode: text }).nullish(),
  sandbox_policy: unknown,
});
const itemSchema = z.object({
  type: z.string(),
  role: text,
  content: textContentSchema,
  summary: textContentSchema,
  call_id: text,
  name: text,
  arguments: unknown,
  input: unknown,
  action: unknown,
  output: unknown,
});
const compactedSchema = z.object({
  message: text,
  replacement_history: z.array(itemSchema).nullish(),
  compaction_response_id: text,
  latest_token_usage_record: jsonObjectSchema.nullish(),
});

/** How the items start that have the user's role but that Codex wrote. */
const NOT_TYPED =
  /^\s*(<(environment_context|user_instructions|turn_aborted|subagent_notification|user_shell_command|user_action|skill)[ >]|# AGENTS\.md instructions)/;
/** Items whose content only the provider can read. */
const OPAQUE = new Set(["compaction", "compaction_summary", "ghost_snapshot"]);

/** A local server may just number its calls, so only a long id is taken to be unique. */
function providerIdOf({ call_id, encrypted_content }: JsonObject): string | undefined {
  const id = call_id ?? encrypted_content;
  return typeof id === "string" && id.length >= SHORTEST_UNIQUE_ID ? id.slice(-64) : undefined;
}

class CodexReader implements FormatReader {
  private readonly entries: LogEntry[] = [];
  private readonly bill: CodexBill;
  /** When the session started, once that is known. */
  private startedAt: number | undefined;
  private replay: CodexReplay | undefined;
  private inputTime: unknown;
  private provider: string | undefined;
  /** When the latest item was written, and when the one before the latest turn was. */
  private itemTime: unknown;
  private timeBeforeTurn: unknown;
  /** The text of the latest turn, if that ended in text. */
  private lastReply = "";
  /** The run of the model's items that is being read, and the latest run that still lacks its usage. */
  private open: LoggedTurn | undefined;
  private unbilled: LoggedTurn | undefined;
  private readonly withoutCount = new Set<LoggedTurn>();
  /** Some versions write the usage before the items, and a compaction's has none. */
  private earlyRequest: Request | undefined;

  constructor(private readonly reading: Reading) {
    this.bill = new CodexBill(reading);
  }

  add({ type, payload: logged, timestamp }: JsonObject, line: number): void {
    const payload = (logged ?? {}) as JsonObject;
    if (this.replaying) this.replay?.follow(payload.turn_id, timeOf(timestamp));
    if (type === "response_item" && !this.replaying)
      this.bill.providerId = providerIdOf(payload) ?? this.bill.providerId;
    if (type === "response_item") this.item(parseEntry(itemSchema, payload), line, timestamp);
    else if (type === "event_msg") this.event(payload, timestamp);
    else if (type === "token_usage_record") this.record(payload, timestamp);
    else if (type === "session_meta") this.meta(parseEntry(metaSchema, payload), line, timestamp);
    else if (type === "turn_context") this.turnContext(parseEntry(settingsSchema, payload));
    else if (type === "compacted") this.compacted(parseEntry(compactedSchema, payload), line, timestamp);
    else this.reading.unknown(type);
  }

  finish(): History {
    // Every finished response is counted, unless the provider reports no usage at all.
    if (this.bill.hasUsage) for (const turn of this.withoutCount) turn.unfinished = true;
    return { format: "codex", entries: this.entries, requests: this.bill.requests, provider: this.provider };
  }

  private get replaying(): boolean {
    return this.replay?.over === false;
  }

  private meta(meta: z.infer<typeof metaSchema>, line: number, timestamp: unknown): void {
    const own = this.startedAt === undefined;
    this.startedAt ??= timeOf(timestamp) ?? 0;
    if (own) this.provider = meta.model_provider ?? undefined;
    if (own) this.bill.sessionId = meta.id ?? "";
    this.reading.changes.set("version-changed", "version", meta.cli_version);
    const spawned = meta.parent_thread_id || spawnedSchema.safeParse(meta.source).success;
    const isChild = own
      ? meta.forked_from_id || spawned
      : meta.id !== this.bill.sessionId && this.bill.requests.length === 0;
    if (isChild) {
      this.replay = new CodexReplay(this.bill.sessionId, Math.max(this.startedAt, timeOf(timestamp) ?? 0));
      this.bill.inheritsTotal = true;
    }
    const instructions = meta.base_instructions?.text;
    if (own && instructions) this.entries.push(this.reading.input("system", line, instructions));
  }

  private turnContext({
    model,
    effort,
    service_tier,
    collaboration_mode,
    sandbox_policy,
  }: z.infer<typeof settingsSchema>): void {
    this.bill.model = model ?? this.bill.model;
    if (service_tier !== undefined) this.bill.tiers = tiersOf({ service_tier });
    this.reading.changes.set("setting-changed", "effort", effort ?? "default");
    this.reading.changes.set("mode-changed", "mode", collaboration_mode?.mode);
    this.reading.changes.set("mode-changed", "sandbox", sandbox_policy);
  }

  private item(item: z.infer<typeof itemSchema>, line: number, timestamp: unknown): void {
    const read = this.readItem(item, line);
    // Opening a page and finding in it are free.
    if (item.type === "web_search_call" && (item.action as JsonObject | undefined)?.type === "search")
      this.bill.searches++;
    if (Array.isArray(read)) {
      if (!this.open) {
        this.open = this.reading.turn(line, []);
        this.timeBeforeTurn = this.itemTime;
        if (this.earlyRequest) this.attach(this.open, this.earlyRequest);
        this.unbilled = this.earlyRequest ? undefined : this.open;
        if (this.unbilled) this.withoutCount.add(this.unbilled);
        this.earlyRequest = undefined;
        this.entries.push(this.open);
      }
      this.reading.extend(this.open, read, line);
      const [part] = read;
      this.lastReply = part?.type === "text" ? part.text.trim() : "";
    } else if (read) {
      this.entries.push(read);
      this.open = undefined;
      if (read.kind !== "result") this.earlyRequest = undefined;
      if (read.kind === "prompt") this.unbilled = undefined;
      // A result can be written before the usage of the turn that called it.
      if (!this.unbilled || read.kind !== "result") this.inputTime = timestamp;
    }
    if (read) this.itemTime = timestamp;
  }

  /** An entry of its own, or parts of the model's turn. */
  private readItem(item: z.infer<typeof itemSchema>, line: number): Said | Part[] | undefined {
    const { type, role, call_id: id } = item;
    if (type === "message") {
      const content = joinText(item.content);
      if (role === "assistant") return [{ type: "text", text: content }];
      const kind = role !== "user" ? "system" : NOT_TYPED.test(content) ? "injected" : "prompt";
      return this.reading.attach(this.reading.input(kind, line, content), item.content);
    }
    if (type === "reasoning") {
      const thought = joinText(item.content) || joinText(item.summary);
      return thought ? [{ type: "reasoning", text: thought }] : [];
    }
    if (type.endsWith("_call")) {
      // Without an id the provider ran it, as with a web search, and no output follows.
      if (!id) return [];
      const input = typeof item.input === "string" ? { input: item.input } : (item.arguments ?? item.action);
      return [{ type: "tool-call", id, name: item.name ?? type, arguments: argumentsText(input) }];
    }
    if (type.endsWith("_output")) {
      const output = textContentSchema.safeParse(item.output);
      const text = output.success ? joinText(output.data) : argumentsText(item.output);
      return this.reading.attach(this.reading.result(line, id ?? "", text), output.data);
    }
    if (!OPAQUE.has(type)) this.reading.unknown(`response_item/${type}`);
    return undefined;
  }

  private event(payload: JsonObject, timestamp: unknown): void {
    if (payload.type === "token_count") {
      this.billed(this.bill.count(payload.info, this.inputTime ?? timestamp, this.replaying), timestamp);
    } else if (payload.type === "stream_error") this.reading.changes.note("retry");
    else if (payload.type === "thread_rolled_back") {
      this.reading.changes.note("history-edited");
      if (this.reading.exactContext) rollBack(this.entries, Number(payload.num_turns));
    } else if (payload.type === "thread_settings_applied") {
      // These are all the settings, so a tier that is left out is the standard one.
      const { model, service_tier } = parseEntry(settingsSchema, payload.thread_settings);
      this.bill.model = model ?? this.bill.model;
      this.bill.tiers = tiersOf({ service_tier });
    }
  }

  private record(payload: JsonObject, timestamp: unknown): void {
    const { thread_id: thread } = payload;
    const parents = this.replay && typeof thread === "string" ? thread !== this.bill.sessionId : this.replaying;
    this.billed(this.bill.record(payload, this.inputTime ?? timestamp, parents), timestamp);
  }

  private billed(request: Request | undefined, timestamp: unknown): void {
    if (!request) return;
    if (this.unbilled) this.attach(this.unbilled, request);
    else this.earlyRequest = request;
    this.inputTime = timestamp;
    this.open = undefined;
    this.unbilled = undefined;
  }

  private attach(turn: LoggedTurn, request: Request): void {
    turn.request = request;
    turn.change = this.reading.changes.take();
    this.withoutCount.delete(turn);
    if (!request.billedElsewhere) return;
    turn.copy = true;
    this.reading.changes.note("sub-agent");
  }

  private compacted(compacted: z.infer<typeof compactedSchema>, line: number, timestamp: unknown): void {
    const { message, replacement_history, compaction_response_id: id, latest_token_usage_record: latest } = compacted;
    if (id && latest?.response_id === id) this.record(latest, timestamp);
    if (this.earlyRequest) this.bill.exclude(this.earlyRequest);
    const reply = this.takeSummaryReply(message);
    const request = reply?.request ?? this.earlyRequest;
    // A fork stamps the lines that it copies afresh.
    const started = this.replaying ? undefined : timeOf(reply ? this.timeBeforeTurn : this.itemTime);
    const waitSeconds = waitBetween(started, timeOf(timestamp));
    const summary = message ? [this.reading.input("injected", line, message)] : [];
    const context = replacement_history?.flatMap((item) => {
      if (message && joinText(item.content) === message) return summary;
      const read = this.readItem(item, line);
      return Array.isArray(read) ? this.reading.turn(line, read) : (read ?? []);
    });
    const kept = !context && this.reading.exactContext ? newestUserMessages(this.entries) : [];
    this.entries.push({
      kind: "compaction",
      line,
      summary,
      context: context ?? [...kept, ...summary],
      request,
      waitSeconds,
    });
    this.open = undefined;
    this.unbilled = undefined;
    this.earlyRequest = undefined;
  }

  /** When Codex asks for a summary itself, it logs the reply like a turn, and then repeats it behind a preamble. */
  private takeSummaryReply(summary: string | null | undefined): LoggedTurn | undefined {
    const last = this.entries.at(-1);
    if (!this.reading.exactContext || last?.kind !== "turn" || last.calls > 0) return undefined;
    if (!this.lastReply || !summary?.trimEnd().endsWith(this.lastReply)) return undefined;
    this.entries.pop();
    return last;
  }
}

export const codex: Format = {
  title: "Codex",
  recognises: (record) => "payload" in record && (record.type === "session_meta" || record.type === "response_item"),
  open: (reading) => new CodexReader(reading),
};

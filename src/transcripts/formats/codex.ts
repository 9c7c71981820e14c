import { z } from "zod";
import type { JsonObject, Part } from "../../conversation/message.js";
import { fromInclusiveInput, promptTokens } from "../../models/usage.js";
import { joinText, textContentSchema } from "../blocks.js";
import type { Entry, History, Request, Said, Turn } from "../log.js";
import { argumentsText, type Format, parseEntry, type Reader, type Reading, timeOf, tokensSchema } from "../reading.js";

const text = z.string().nullish();
const unknown = z.unknown().optional();
const metaSchema = z.object({
  id: text,
  forked_from_id: text,
  base_instructions: z.object({ text }).nullish(),
});
const settingsSchema = z.object({ model: text, effort: text });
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
const compactedSchema = z.object({ message: text, replacement_history: z.array(itemSchema).nullish() });
const countSchema = z.object({
  input_tokens: tokensSchema,
  cached_input_tokens: tokensSchema,
  cache_write_input_tokens: tokensSchema,
  output_tokens: tokensSchema,
});
const infoSchema = z.object({ total_token_usage: countSchema, last_token_usage: countSchema }).nullish();

/** How the items start that have the user's role but that Codex wrote. */
const NOT_TYPED =
  /^\s*(<(environment_context|user_instructions|turn_aborted|subagent_notification|user_shell_command|user_action|skill)[ >]|# AGENTS\.md instructions)/;
/** Items whose content only the provider can read. */
const OPAQUE = new Set(["compaction", "compaction_summary", "ghost_snapshot"]);
const TIME_ORDERED_ID = /^[\da-f]{8}-[\da-f]{4}-7/;
/** A fork writes its parent's history in one burst. */
const LONGEST_GAP_IN_REPLAY_MS = 1000;

class CodexReader implements Reader {
  private readonly entries: Entry[] = [];
  private readonly requests: Request[] = [];
  private sessionId: string | undefined;
  /** While a fork replays its parent's history, the time of the latest line. */
  private replayedAt: number | undefined;
  private model = "unknown";
  private inputTime: unknown;
  private total = "";
  /** The run of the model's items that is being read, and the latest run that still lacks its usage. */
  private open: Turn | undefined;
  private unbilled: Turn | undefined;
  private readonly withoutCount = new Set<Turn>();
  /** Some versions write the usage before the items. */
  private earlyRequest: Request | undefined;

  constructor(private readonly reading: Reading) {}

  add({ type, payload: logged, timestamp }: JsonObject, line: number): void {
    const payload = (logged ?? {}) as JsonObject;
    if (this.replayedAt !== undefined) this.followReplay(payload, timeOf(timestamp) ?? this.replayedAt);
    if (type === "response_item") this.item(parseEntry(itemSchema, payload), line, timestamp);
    else if (type === "event_msg") this.event(payload, timestamp);
    else if (type === "session_meta") this.meta(parseEntry(metaSchema, payload), line, timestamp);
    else if (type === "turn_context") this.settings(parseEntry(settingsSchema, payload));
    else if (type === "compacted") this.compacted(parseEntry(compactedSchema, payload), line);
    else this.reading.unknown(type);
  }

  finish(): History {
    // Every finished response is counted, unless the provider reports no usage at all.
    if (this.total !== "") for (const turn of this.withoutCount) turn.unfinished = true;
    return { format: "codex", entries: this.entries, requests: this.requests };
  }

  /** Ids start with their time, so the fork's own turns are those whose id sorts after the session's. */
  private followReplay({ turn_id }: JsonObject, at: number): void {
    const id = this.sessionId ?? "";
    const ordered = typeof turn_id === "string" && TIME_ORDERED_ID.test(turn_id) && TIME_ORDERED_ID.test(id);
    const over = ordered
      ? turn_id.slice(0, 13) >= id.slice(0, 13)
      : at - (this.replayedAt ?? at) > LONGEST_GAP_IN_REPLAY_MS;
    this.replayedAt = over ? undefined : at;
  }

  private meta(meta: z.infer<typeof metaSchema>, line: number, timestamp: unknown): void {
    const own = this.sessionId === undefined;
    this.sessionId ??= meta.id ?? "";
    const forked = own ? meta.forked_from_id : meta.id !== this.sessionId && this.requests.length === 0;
    if (forked) this.replayedAt = timeOf(timestamp) ?? 0;
    const instructions = meta.base_instructions?.text;
    if (own && instructions) this.entries.push(this.reading.input("system", line, instructions));
  }

  private settings({ model, effort }: z.infer<typeof settingsSchema>): void {
    this.model = model ?? this.model;
    this.entries.push({ kind: "setting", name: "reasoning effort", value: effort ?? "default" });
  }

  private item(item: z.infer<typeof itemSchema>, line: number, timestamp: unknown): void {
    const read = this.readItem(item, line);
    if (Array.isArray(read)) {
      if (!this.open) {
        this.open = this.reading.turn(line, [], this.earlyRequest);
        this.unbilled = this.earlyRequest ? undefined : this.open;
        if (this.unbilled) this.withoutCount.add(this.unbilled);
        this.earlyRequest = undefined;
        this.entries.push(this.open);
      }
      this.reading.extend(this.open, read, line);
    } else if (read) {
      this.entries.push(read);
      this.open = undefined;
      if (read.kind !== "result") this.earlyRequest = undefined;
      if (read.kind === "prompt") this.unbilled = undefined;
      // A result can be written before the usage of the turn that called it.
      if (!this.unbilled || read.kind !== "result") this.inputTime = timestamp;
    }
  }

  /** An entry of its own, or parts of the model's turn. */
  private readItem(item: z.infer<typeof itemSchema>, line: number): Said | Part[] | undefined {
    const { type, role, call_id: id } = item;
    if (type === "message") {
      const content = joinText(item.content);
      if (role === "assistant") return [{ type: "text", text: content }];
      return this.reading.input(
        role !== "user" ? "system" : NOT_TYPED.test(content) ? "injected" : "prompt",
        line,
        content,
      );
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
      return this.reading.result(line, id ?? "", output.success ? joinText(output.data) : argumentsText(item.output));
    }
    if (!OPAQUE.has(type)) this.reading.unknown(`response_item/${type}`);
    return undefined;
  }

  private event(payload: JsonObject, timestamp: unknown): void {
    const info = payload.type === "token_count" ? parseEntry(infoSchema, payload.info) : undefined;
    if (!info) return;
    // Events repeat, and only one that moves the total is a new response.
    const total = `${info.total_token_usage.input_tokens} ${info.total_token_usage.output_tokens}`;
    if (total === this.total) return;
    this.total = total;
    const last = info.last_token_usage;
    const written = last.cache_write_input_tokens ?? 0;
    const usage = fromInclusiveInput(
      last.input_tokens ?? 0,
      last.cached_input_tokens ?? 0,
      written,
      last.output_tokens ?? 0,
    );
    if (promptTokens(usage) === 0) return;
    if (this.replayedAt === undefined) {
      const request = { model: this.model, at: timeOf(this.inputTime ?? timestamp), usage };
      this.requests.push(request);
      if (this.unbilled) this.unbilled.request = request;
      else this.earlyRequest = request;
    }
    if (this.unbilled) this.withoutCount.delete(this.unbilled);
    this.inputTime = timestamp;
    this.open = undefined;
    this.unbilled = undefined;
  }

  private compacted({ message, replacement_history }: z.infer<typeof compactedSchema>, line: number): void {
    const summary = message ? [this.reading.input("injected", line, message)] : [];
    const context = replacement_history?.flatMap((item) => {
      if (message && joinText(item.content) === message) return summary;
      const read = this.readItem(item, line);
      return Array.isArray(read) ? this.reading.turn(line, read) : (read ?? []);
    });
    this.entries.push({ kind: "compaction", line, summary, context: context ?? summary });
    this.open = undefined;
    this.unbilled = undefined;
    this.earlyRequest = undefined;
  }
}

export const codex: Format = {
  title: "Codex",
  recognises: (record) => "payload" in record && (record.type === "session_meta" || record.type === "response_item"),
  open: (reading) => new CodexReader(reading),
};

import { z } from "zod";
import type { JsonObject } from "../../conversation/message.js";
import { totalOf } from "../../models/prices.js";
import { NO_USAGE, USAGE_PARTS, type Usage } from "../../models/usage.js";
import { assistantParts, contentSchema, joinText, textContentSchema } from "../blocks.js";
import { withEdits } from "../context.js";
import { type History, isSaid, type LogEntry, type Request } from "../log.js";
import { type Format, type FormatReader, parseEntry, type Reading, timeOf, tokensSchema } from "../reading.js";
import { Tree } from "../tree.js";
import { checkTotal, usageParser } from "../usage-fields.js";
import { waitBetween } from "../wait.js";

const unknown = z.unknown().optional();
const partsShape = { input: tokensSchema, output: tokensSchema, cacheRead: tokensSchema, cacheWrite: tokensSchema };
const costSchema = z.object({ ...partsShape, total: tokensSchema });
const parseUsage = usageParser(
  z.object({ ...partsShape, cacheWrite1h: tokensSchema, totalTokens: tokensSchema, cost: costSchema.nullish() }),
  ["reasoning"],
);
const assistantSchema = z.object({
  content: contentSchema,
  model: z.string().nullish(),
  provider: unknown,
  usage: unknown,
  thinkingLevel: unknown,
  stopReason: z.string().nullish(),
  timestamp: unknown,
});
const contentOnlySchema = z.object({ content: textContentSchema });
const resultSchema = contentOnlySchema.extend({
  toolCallId: z.string(),
  usage: unknown,
  isError: z.boolean().nullish(),
});
const shellSchema = z.object({
  command: z.string(),
  output: z.string().nullish(),
  excludeFromContext: z.boolean().nullish(),
});
const summarySchema = z.object({
  summary: z.string(),
  firstKeptEntryId: z.string().nullish(),
  firstKeptEntryIndex: z.number().nullish(),
  usage: unknown,
});
const systemSchema = contentOnlySchema.extend({ sections: z.record(z.string(), z.string().nullable()).nullish() });
const editSchema = z.object({ targetId: z.string(), replacement: z.object({ content: contentSchema }).nullish() });
const roleSchema = z.object({ role: z.string() });

/** Known entries that the model never sees. A turn names its own model. */
const BOOKKEEPING = new Set<unknown>(["model_change", "custom", "label", "session_info"]);

const EVENT = /^(agent|turn|message|tool_execution|(auto_)?(compaction|retry)|queue)_(start|update|end|settled)$/;

function toUsage({ input, cacheRead, cacheWrite, output }: z.infer<typeof costSchema>): Usage {
  return { uncachedInput: input ?? 0, cacheRead: cacheRead ?? 0, cacheWrite: cacheWrite ?? 0, output: output ?? 0 };
}

class PiReader implements FormatReader {
  private readonly tree = new Tree<LogEntry>();
  private readonly requests: Request[] = [];
  private readonly firstKept = new Map<LogEntry, number | undefined>();
  private model = "unknown";
  private provider: string | undefined;
  private lastTime: unknown;
  private lastCost = { perToken: { ...NO_USAGE } };

  constructor(private readonly reading: Reading) {}

  add(record: JsonObject, line: number): void {
    const { id, parentId } = record;
    // Version 1 has no links, so each entry follows the one before it.
    const linked = typeof id === "string" && (typeof parentId === "string" || parentId === null);
    const node = this.tree.add(linked ? id : undefined, linked ? parentId : undefined);
    this.tree.values[node] = this.entry(record, line);
    this.lastTime = record.timestamp;
  }

  finish(): History {
    const branch = this.tree.branch(this.tree.values.length - 1);
    // Made at its full length, since growing it would leave as much again for the collector.
    const entries = new Array<LogEntry>(branch.length);
    let length = 0;
    const positions = new Map([...this.firstKept.values()].map((node) => [node, Number.POSITIVE_INFINITY]));
    for (const node of branch) {
      const entry = this.tree.values[node];
      if (positions.has(node)) positions.set(node, length);
      if (entry?.kind === "compaction") {
        const kept = entries.slice(positions.get(this.firstKept.get(entry)), length);
        entry.context = entry.summary.concat(withEdits(kept.filter(isSaid), kept));
      }
      if (entry) entries[length++] = entry;
    }
    entries.length = length;
    return { format: "pi", entries, requests: this.requests, provider: this.provider };
  }

  private entry(record: JsonObject, line: number): LogEntry | undefined {
    switch (record.type) {
      case "message":
        return this.message(record, line);
      case "session":
      case "thinking_level_change":
        this.reading.changes.set("setting-changed", "thinking", record.thinkingLevel);
        return undefined;
      case "context_edit":
        this.reading.changes.note("history-edited");
        if (this.reading.exactContext) return this.edit(record, line);
        this.reading.unknown(record.type);
        return undefined;
      // A call beside the conversation, such as one that keeps the cache warm.
      case "usage":
        this.bill(record.usage, timeOf(record.timestamp), typeof record.model === "string" ? record.model : this.model);
        return undefined;
      case "compaction":
        return this.compaction(record, line);
      case "branch_summary": {
        const { summary, usage } = parseEntry(summarySchema, record);
        this.bill(usage, timeOf(record.timestamp));
        return this.reading.input("injected", line, summary);
      }
      case "custom_message":
        return this.reading.input("injected", line, joinText(parseEntry(contentOnlySchema, record).content));
      default:
        if (this.reading.exactContext && EVENT.test(String(record.type))) return this.event(record, line);
        if (!BOOKKEEPING.has(record.type)) this.reading.unknown(record.type);
        return undefined;
    }
  }

  /** `pi --mode json` prints events. Several repeat a message, and only its end has it whole. */
  private event({ type, message, result }: JsonObject, line: number): LogEntry | undefined {
    if (type === "message_end") return this.message({ message: message ?? null }, line);
    if (!String(type).endsWith("compaction_end") || !result) return undefined;
    this.reading.doubt("pi's events do not show which messages a compaction kept. Its session file does");
    return this.compaction(result as JsonObject, line);
  }

  private message({ message, timestamp }: JsonObject, line: number): LogEntry | undefined {
    const { role } = parseEntry(roleSchema, message);
    switch (role) {
      case "assistant": {
        const reply = parseEntry(assistantSchema, message);
        this.model = this.reading.model(reply.model ?? this.model);
        if (typeof reply.provider === "string") this.provider = reply.provider;
        // The message is stamped when the request starts, and its entry when the reply ends.
        const at = timeOf(reply.timestamp) ?? timeOf(timestamp);
        const turn = this.reading.turn(line, assistantParts(reply.content), this.bill(reply.usage, at));
        turn.failed = reply.stopReason === "aborted" || reply.stopReason === "error";
        this.reading.changes.set("setting-changed", "thinking", reply.thinkingLevel);
        if (turn.request) turn.change = this.reading.changes.take();
        if (reply.stopReason === "error") this.reading.changes.note("retry");
        return turn;
      }
      case "toolResult": {
        const { toolCallId, content, isError, usage } = parseEntry(resultSchema, message);
        // What the tool itself asked of a model, as a sub-agent does. It does not say of which.
        if (usage && this.bill(usage, timeOf(timestamp))) this.reading.changes.note("sub-agent");
        return this.reading.attach(this.reading.result(line, toolCallId, joinText(content), isError), content);
      }
      case "user":
      case "custom":
      case "hookMessage": {
        const { content } = parseEntry(contentOnlySchema, message);
        return this.reading.attach(
          this.reading.input(role === "user" ? "prompt" : "injected", line, joinText(content)),
          content,
        );
      }
      case "bashExecution": {
        const { command, output, excludeFromContext } = parseEntry(shellSchema, message);
        return excludeFromContext ? undefined : this.reading.input("injected", line, `$ ${command}\n${output ?? ""}`);
      }
      case "system": {
        const { toolsAdded, toolsRemoved } = message as JsonObject;
        this.reading.changes.note(toolsAdded || toolsRemoved ? "tools-changed" : "system-changed");
        if (!this.reading.exactContext) return undefined;
        const { content, sections } = parseEntry(systemSchema, message);
        const text = [joinText(content), ...Object.values(sections ?? {})].filter(Boolean).join("\n\n");
        return text ? this.reading.input("system", line, text) : undefined;
      }
      default:
        this.reading.unknown(`message/${role}`);
        return undefined;
    }
  }

  /** An edit replaces only the content of an earlier message, or takes that message out of the context. */
  private edit(record: JsonObject, line: number): LogEntry | undefined {
    const { targetId, replacement: edited } = parseEntry(editSchema, record);
    const target = this.tree.values[this.tree.find(targetId) ?? -1];
    if (!target || !isSaid(target)) return undefined;
    const edit = { kind: "edit", line, target } as const;
    if (!edited) return { ...edit, replacement: undefined };
    if (target.kind === "turn")
      return { ...edit, replacement: this.reading.turn(line, assistantParts(edited.content)) };
    const text = joinText(edited.content);
    if (target.kind === "result") return { ...edit, replacement: this.reading.result(line, target.callId, text) };
    return { ...edit, replacement: this.reading.input(target.kind, line, text) };
  }

  private compaction(record: JsonObject, line: number): LogEntry {
    const { summary, firstKeptEntryId, firstKeptEntryIndex, usage } = parseEntry(summarySchema, record);
    const request = this.bill(usage, timeOf(record.timestamp));
    const written = [this.reading.input("injected", line, summary)];
    const waitSeconds = waitBetween(timeOf(this.lastTime), timeOf(record.timestamp));
    const entry: LogEntry = { kind: "compaction", line, summary: written, context: written, request, waitSeconds };
    this.firstKept.set(entry, firstKeptEntryId ? this.tree.find(firstKeptEntryId) : (firstKeptEntryIndex ?? undefined));
    return entry;
  }

  private bill(value: unknown, at: number | undefined, model = this.model): Request | undefined {
    if (value == null) return undefined;
    const logged = parseUsage(value, this.reading);
    const usage = toUsage(logged);
    if (totalOf(usage) === 0) return undefined;
    checkTotal(this.reading, "totalTokens", logged.totalTokens, totalOf(usage));
    const cost = logged.cost?.input == null ? (logged.cost?.total ?? undefined) : this.cost(logged.cost, usage);
    const request: Request = {
      model,
      at,
      usage,
      cost,
    };
    if (logged.cacheWrite1h) request.longWrite = Math.min(usage.cacheWrite, logged.cacheWrite1h);
    this.requests.push(request);
    return request;
  }

  /** Costs of its own for each request would take a quarter of a long log's memory. */
  private cost(logged: z.infer<typeof costSchema>, usage: Usage): Request["cost"] {
    const cost = toUsage(logged);
    checkTotal(this.reading, "cost.total", logged.total, totalOf(cost));
    const { perToken } = this.lastCost;
    if (USAGE_PARTS.every((part) => Math.abs(usage[part] * perToken[part] - cost[part]) < 1e-12)) return this.lastCost;
    if (USAGE_PARTS.some((part) => usage[part] === 0 && cost[part] > 0)) return totalOf(cost);
    this.lastCost = { perToken: { ...perToken } };
    for (const part of USAGE_PARTS) if (usage[part] > 0) this.lastCost.perToken[part] = cost[part] / usage[part];
    return this.lastCost;
  }
}

export const pi: Format = {
  title: "pi",
  recognises: (record) =>
    record.type === "session" || (record.type === "message" && "message" in record && !("role" in record)),
  open: (reading) => new PiReader(reading),
};

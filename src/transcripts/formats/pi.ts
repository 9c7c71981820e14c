import { z } from "zod";
import type { JsonObject } from "../../conversation/message.js";
import { promptTokens, type Usage } from "../../models/usage.js";
import { assistantParts, contentSchema, joinText, textContentSchema } from "../blocks.js";
import { type Entry, type History, isSaid, type Request } from "../log.js";
import { type Format, parseEntry, type Reader, type Reading, timeOf, tokensSchema } from "../reading.js";
import { Tree } from "../tree.js";

const partsShape = { input: tokensSchema, output: tokensSchema, cacheRead: tokensSchema, cacheWrite: tokensSchema };
const costSchema = z.object({ ...partsShape, total: tokensSchema });
const usageSchema = z.object({ ...partsShape, cacheWrite1h: tokensSchema, cost: costSchema.nullish() }).nullish();
const assistantSchema = z.object({
  content: contentSchema,
  model: z.string().nullish(),
  usage: usageSchema,
  stopReason: z.string().nullish(),
  timestamp: z.unknown().optional(),
});
const textSchema = z.object({ content: textContentSchema });
const resultSchema = textSchema.extend({ toolCallId: z.string(), isError: z.boolean().nullish() });
const shellSchema = z.object({
  command: z.string(),
  output: z.string().nullish(),
  excludeFromContext: z.boolean().nullish(),
});
const summarySchema = z.object({
  summary: z.string(),
  firstKeptEntryId: z.string().nullish(),
  firstKeptEntryIndex: z.number().nullish(),
  usage: usageSchema,
});
const roleSchema = z.object({ role: z.string() });

/** Known entries that the model never sees. A turn names its own model. */
const BOOKKEEPING = new Set<unknown>(["model_change", "custom", "label", "session_info"]);

function toUsage({ input, cacheRead, cacheWrite, output }: z.infer<typeof costSchema>): Usage {
  return { uncachedInput: input ?? 0, cacheRead: cacheRead ?? 0, cacheWrite: cacheWrite ?? 0, output: output ?? 0 };
}

class PiReader implements Reader {
  private readonly tree = new Tree<Entry>();
  private readonly requests: Request[] = [];
  private readonly firstKept = new Map<Entry, number | undefined>();
  private model = "unknown";

  constructor(private readonly reading: Reading) {}

  add(record: JsonObject, line: number): void {
    const { id, parentId } = record;
    // Version 1 has no links, so each entry follows the one before it.
    const linked = typeof id === "string" && (typeof parentId === "string" || parentId === null);
    const node = this.tree.add(linked ? id : undefined, linked ? parentId : undefined);
    this.tree.values[node] = this.entry(record, line);
  }

  finish(): History {
    const entries: Entry[] = [];
    const positions = new Map([...this.firstKept.values()].map((node) => [node, Number.POSITIVE_INFINITY]));
    for (const node of this.tree.branch(this.tree.values.length - 1)) {
      const entry = this.tree.values[node];
      if (positions.has(node)) positions.set(node, entries.length);
      if (entry?.kind === "compaction") {
        entry.context = entry.summary.concat(entries.slice(positions.get(this.firstKept.get(entry))).filter(isSaid));
      }
      if (entry) entries.push(entry);
    }
    return { format: "pi", entries, requests: this.requests };
  }

  private entry(record: JsonObject, line: number): Entry | undefined {
    switch (record.type) {
      case "message":
        return this.message(record, line);
      case "session":
      case "thinking_level_change":
        if (typeof record.thinkingLevel !== "string") return undefined;
        return { kind: "setting", name: "thinking level", value: record.thinkingLevel };
      case "compaction":
        return this.compaction(record, line);
      case "branch_summary": {
        const { summary, usage } = parseEntry(summarySchema, record);
        this.bill(usage, timeOf(record.timestamp));
        return this.reading.input("injected", line, summary);
      }
      case "custom_message":
        return this.reading.input("injected", line, joinText(parseEntry(textSchema, record).content));
      default:
        if (!BOOKKEEPING.has(record.type)) this.reading.unknown(record.type);
        return undefined;
    }
  }

  private message({ message, timestamp }: JsonObject, line: number): Entry | undefined {
    const { role } = parseEntry(roleSchema, message);
    switch (role) {
      case "assistant": {
        const reply = parseEntry(assistantSchema, message);
        this.model = this.reading.model(reply.model ?? this.model);
        // The message is stamped when the request starts, and its entry when the reply ends.
        const at = timeOf(reply.timestamp) ?? timeOf(timestamp);
        const turn = this.reading.turn(line, assistantParts(reply.content), this.bill(reply.usage, at));
        turn.failed = reply.stopReason === "aborted" || reply.stopReason === "error";
        return turn;
      }
      case "toolResult": {
        const { toolCallId, content, isError } = parseEntry(resultSchema, message);
        return this.reading.result(line, toolCallId, joinText(content), isError);
      }
      case "user":
      case "custom":
      case "hookMessage": {
        const text = joinText(parseEntry(textSchema, message).content);
        return this.reading.input(role === "user" ? "prompt" : "injected", line, text);
      }
      case "bashExecution": {
        const { command, output, excludeFromContext } = parseEntry(shellSchema, message);
        return excludeFromContext ? undefined : this.reading.input("injected", line, `$ ${command}\n${output ?? ""}`);
      }
      default:
        this.reading.unknown(`message/${role}`);
        return undefined;
    }
  }

  private compaction(record: JsonObject, line: number): Entry {
    const { summary, firstKeptEntryId, firstKeptEntryIndex, usage } = parseEntry(summarySchema, record);
    const request = this.bill(usage, timeOf(record.timestamp));
    const written = [this.reading.input("injected", line, summary)];
    const entry: Entry = { kind: "compaction", line, summary: written, context: written, request };
    this.firstKept.set(entry, firstKeptEntryId ? this.tree.find(firstKeptEntryId) : (firstKeptEntryIndex ?? undefined));
    return entry;
  }

  private bill(logged: z.infer<typeof usageSchema>, at: number | undefined): Request | undefined {
    if (!logged) return undefined;
    const usage = toUsage(logged);
    if (promptTokens(usage) + usage.output === 0) return undefined;
    const cost = logged.cost?.input == null ? (logged.cost?.total ?? undefined) : toUsage(logged.cost);
    const request = {
      model: this.model,
      at,
      usage,
      longWrite: Math.min(usage.cacheWrite, logged.cacheWrite1h ?? 0),
      cost,
    };
    this.requests.push(request);
    return request;
  }
}

export const pi: Format = {
  title: "pi",
  recognises: (record) =>
    record.type === "session" || (record.type === "message" && "message" in record && !("role" in record)),
  open: (reading) => new PiReader(reading),
};

import { z } from "zod";
import { isObject, type JsonObject } from "../../conversation/message.js";
import { assistantParts, contentSchema, joinText, textContentSchema, userContent } from "../blocks.js";
import { type Compaction, type History, isSaid, type LogEntry, type LoggedTurn } from "../log.js";
import {
  type Format,
  type FormatReader,
  parseEntry,
  type Reading,
  textSchema,
  timeOf,
  tokensSchema,
} from "../reading.js";
import { ClaudeBill } from "./claude-bill.js";
import { ClaudeThread, type LineEntries } from "./claude-thread.js";

const userSchema = z.object({
  message: z.object({ content: contentSchema }),
  origin: z.object({ kind: textSchema }).nullish(),
});
const pruneSchema = z.object({ tokensSaved: tokensSchema, compactedToolIds: z.array(z.string()).nullish() }).nullish();
const compactSchema = z
  .object({ preservedSegment: z.object({ headUuid: z.string(), tailUuid: z.string() }).nullish() })
  .nullish();
const attachmentSchema = z.object({ type: textSchema });
const queuedSchema = z.object({ prompt: textContentSchema });

/** How the lines start that have the user's role but that Claude Code wrote. */
const NOT_TYPED =
  /^\s*(<(command-(name|message|args)|local-command-\w+|bash-(input|stdout|stderr)|task-notification|teammate-message)[ >]|<system-reminder>.*<\/system-reminder>\s*$|\[Request interrupted by user)/s;

const BOOKKEEPING = new Set<unknown>([
  ...["file-history-snapshot", "queue-operation", "summary", "last-prompt"],
  ...["ai-title", "custom-title", "agent-name", "mode", "permission-mode", "pr-link"],
]);

/** Older versions give a sub-agent no id, so all those of a session count as one. */
function agentOf(agentId: unknown, { sessionId }: JsonObject): string {
  return typeof agentId === "string" ? agentId : `of ${typeof sessionId === "string" ? sessionId : ""}`;
}

class ClaudeCodeReader implements FormatReader {
  private readonly main = new ClaudeThread();
  private readonly side = new ClaudeThread();
  private readonly bill: ClaudeBill;
  private readonly subAgents = { started: new Set<string>(), logged: new Set<string>() };
  private compaction: Compaction | undefined;
  /** The first and last line of what a compaction kept. */
  private readonly preserved = new Map<LogEntry, { head: number; tail: number }>();

  constructor(private readonly reading: Reading) {
    reading.marksPrunes = true;
    this.bill = new ClaudeBill(reading);
  }

  add(record: JsonObject, line: number): void {
    const thread = record.isSidechain === true ? this.side : this.main;
    if (thread === this.side) this.subAgents.logged.add(agentOf(record.agentId, record));
    const id = typeof record.uuid === "string" ? record.uuid : undefined;
    // A resumed session can write its earlier lines again.
    if (id !== undefined && thread.tree.find(id) !== undefined) return;
    const linked = id === undefined ? undefined : this.link(record, thread, id);
    thread.changes.set("version-changed", "version", record.version);
    thread.changes.set("mode-changed", "permission mode", record.permissionMode);
    const value = this.read(record, line, thread);
    if (!value) return;
    thread.leaf = linked ?? this.link(record, thread, id);
    thread.tree.values[thread.leaf] = value;
    if (record.type !== "assistant") thread.inputAt = timeOf(record.timestamp);
  }

  finish(): History {
    // Newer versions give each sub-agent a file of its own, in which it is the conversation.
    const entries = (this.main.leaf === -1 ? this.side : this.main).activeEntries();
    entries.forEach((entry, index) => {
      const segment = this.preserved.get(entry);
      if (!segment || entry.kind !== "compaction") return;
      const start = entries.findLastIndex((said, at) => at < index && isSaid(said) && said.line < segment.head) + 1;
      const kept = entries.slice(start, index).filter(isSaid);
      entry.context = entry.summary.concat(kept.filter(({ line }) => line <= segment.tail));
    });
    return { format: "claude-code", entries, requests: this.bill.requests, subAgents: this.subAgents };
  }

  private link(
    { type, subtype, parentUuid, logicalParentUuid }: JsonObject,
    thread: ClaudeThread,
    id?: string,
  ): number {
    const isNotice = type === "system" || type === "attachment";
    const skipped = isNotice && typeof parentUuid === "string" ? thread.repliedSince(parentUuid) : undefined;
    if (subtype === "api_error") {
      if (skipped) skipped.change ??= "retry";
      else thread.changes.note("retry");
    }
    if (skipped) return thread.tree.add(id, thread.leaf);
    const parent = parentUuid ?? logicalParentUuid;
    const isRoot = parentUuid === null && subtype !== "compact_boundary";
    return thread.tree.add(id, typeof parent === "string" ? parent : isRoot ? null : undefined);
  }

  private read(record: JsonObject, line: number, thread: ClaudeThread): LineEntries {
    switch (record.type) {
      case "assistant":
        return this.assistant(record, line, thread);
      case "user":
        return this.user(record, line, thread);
      case "system":
        return this.boundary(record, line, thread);
      case "progress":
        this.bill.progress(record.data, line);
        return undefined;
      case "attachment": {
        const { type } = parseEntry(attachmentSchema, record.attachment);
        if (type === "deferred_tools_delta") thread.changes.note("tools-changed");
        if (type !== "queued_command") return undefined;
        // Typed while a turn was running, and slipped into that turn.
        return this.reading.input("injected", line, joinText(parseEntry(queuedSchema, record.attachment).prompt));
      }
      default:
        if (!BOOKKEEPING.has(record.type)) this.reading.unknown(record.type);
        return undefined;
    }
  }

  private assistant(record: JsonObject, line: number, { inputAt, changes }: ClaudeThread): LoggedTurn | undefined {
    const reply = this.bill.reply(record, line, inputAt ?? timeOf(record.timestamp));
    if (!reply) {
      if (record.isApiErrorMessage) changes.note("retry");
      return undefined;
    }
    const { turn, content, isNew } = reply;
    changes.set("setting-changed", "effort", record.effort);
    const change = isNew ? changes.take() : undefined;
    turn.change ??= change;
    this.reading.extend(turn, assistantParts(content), line);
    return turn;
  }

  private user(record: JsonObject, line: number, thread: ClaudeThread): LineEntries {
    const { message, origin } = parseEntry(userSchema, record);
    const { results, text } = userContent(message.content, line, this.reading);
    if (results[0] && isObject(record.toolUseResult)) {
      const { agentId, totalToolUseCount, commandName } = record.toolUseResult;
      if (agentId || totalToolUseCount !== undefined) {
        this.subAgents.started.add(agentOf(agentId, record));
        thread.changes.note("sub-agent");
      }
      if (commandName) thread.changes.note("skill-loaded");
      this.bill.search(record.toolUseResult, results[0].callId, thread.inputAt);
    }
    if (text === undefined) return results.length === 1 ? results[0] : results;
    if (record.isCompactSummary && this.compaction) {
      this.compaction.summary.push(this.reading.input("injected", line, text));
      return [];
    }
    const { level, disabled, maxThinkingTokens } = (record.thinkingMetadata ?? {}) as JsonObject;
    thread.changes.set("setting-changed", "thinking", disabled ? "off" : (level ?? maxThinkingTokens));
    const byAgent = record.isMeta || record.isCompactSummary || (origin?.kind ?? "human") !== "human";
    const kind = byAgent || results.length > 0 || NOT_TYPED.test(text) ? "injected" : "prompt";
    return [...results, this.reading.attach(this.reading.input(kind, line, text), message.content)];
  }

  private boundary(record: JsonObject, line: number, thread: ClaudeThread): LogEntry | undefined {
    if (record.subtype === "microcompact_boundary") {
      const pruned = parseEntry(pruneSchema, record.microcompactMetadata);
      const savedTokens = pruned?.tokensSaved ?? undefined;
      return { kind: "prune", line, callIds: pruned?.compactedToolIds ?? [], savedTokens };
    }
    if (record.subtype !== "compact_boundary") return undefined;
    // The summary follows on a line of its own.
    const summary: Compaction["summary"] = [];
    this.compaction = { kind: "compaction", line, summary, context: summary };
    const segment = parseEntry(compactSchema, record.compactMetadata)?.preservedSegment;
    const head = segment && thread.lineAt(segment.headUuid);
    if (head) this.preserved.set(this.compaction, { head, tail: thread.lineAt(segment.tailUuid) ?? line });
    return this.compaction;
  }
}

export const claudeCode: Format = {
  title: "Claude Code",
  recognises: (record) => "uuid" in record && "parentUuid" in record,
  open: (reading) => new ClaudeCodeReader(reading),
};

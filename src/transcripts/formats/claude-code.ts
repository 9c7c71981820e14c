import { z } from "zod";
import { isObject, type JsonObject } from "../../conversation/message.js";
import { assistantParts, contentSchema, joinText, textContentSchema, userContent } from "../blocks.js";
import type { History, LogEntry, LoggedTurn } from "../log.js";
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
import { attachedText, ClaudeCompaction } from "./claude-compaction.js";
import { ClaudeThread, type LineEntries } from "./claude-thread.js";

const userSchema = z.object({
  message: z.object({ content: contentSchema }),
  origin: z.object({ kind: textSchema }).nullish(),
});
const pruneSchema = z.object({ tokensSaved: tokensSchema, compactedToolIds: z.array(z.string()).nullish() }).nullish();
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
  private readonly compactions = new Map<LogEntry, ClaudeCompaction>();
  private compaction: ClaudeCompaction | undefined;
  /** The thread that has had no turn since the latest compaction, so that an attachment is that compaction's. */
  private attachingIn: ClaudeThread | undefined;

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
    if (record.type === "assistant" && this.attachingIn === thread) this.attachingIn = undefined;
    if (record.type === "assistant" || record.type === "user" || record.type === "progress")
      thread.lastTime = record.timestamp;
    if (!value) return;
    thread.leaf = linked ?? this.link(record, thread, id);
    thread.tree.values[thread.leaf] = value;
    if (record.type !== "assistant") thread.inputAt = timeOf(record.timestamp);
  }

  finish(): History {
    // Newer versions give each sub-agent a file of its own, in which it is the conversation.
    const entries = (this.main.leaf === -1 ? this.side : this.main).activeEntries();
    for (const [index, entry] of entries.entries()) this.compactions.get(entry)?.complete(entries, index);
    const { subAgents } = this;
    return {
      format: "claude-code",
      entries,
      requests: this.bill.requests,
      subAgents,
      isSubAgent: this.main.leaf === -1,
    };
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
      case "attachment":
        return this.attachment(record, line, thread);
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
      this.compaction.entry.summary.push(this.reading.input("injected", line, text));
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
    this.compaction = new ClaudeCompaction(record, line, thread, this.reading);
    this.compactions.set(this.compaction.entry, this.compaction);
    this.attachingIn = thread;
    return this.compaction.entry;
  }

  private attachment(record: JsonObject, line: number, thread: ClaudeThread): LineEntries {
    const { type } = parseEntry(attachmentSchema, record.attachment);
    if (type === "deferred_tools_delta") thread.changes.note("tools-changed");
    // Typed while a turn was running, and slipped into that turn.
    if (type === "queued_command")
      return this.reading.input("injected", line, joinText(parseEntry(queuedSchema, record.attachment).prompt));
    const text = this.reading.exactContext ? attachedText(record) : undefined;
    if (!text) return undefined;
    const attached = { ...this.reading.input("injected", line, text), attached: true };
    if (this.attachingIn !== thread) return attached;
    this.compaction?.attached.push(attached);
    return undefined;
  }
}

export const claudeCode: Format = {
  title: "Claude Code",
  recognises: (record) => "uuid" in record && "parentUuid" in record,
  open: (reading) => new ClaudeCodeReader(reading),
};

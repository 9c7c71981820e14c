import { z } from "zod";
import type { JsonObject } from "../../conversation/message.js";
import { messagesUsageSchema } from "../../models/api-usage.js";
import { toRequest } from "../api-usage.js";
import { assistantParts, contentSchema, joinText, textContentSchema, userContent } from "../blocks.js";
import { type Compaction, type Entry, type History, isSaid, type Turn } from "../log.js";
import { type Format, parseEntry, type Reader, type Reading, timeOf, tokensSchema } from "../reading.js";
import { Tree } from "../tree.js";

const optionalText = z.string().nullish();
const assistantSchema = z.object({
  message: z.object({
    id: optionalText,
    model: optionalText,
    content: contentSchema,
    usage: messagesUsageSchema.nullish(),
  }),
  costUSD: tokensSchema,
});
const userSchema = z.object({
  message: z.object({ content: contentSchema }),
  origin: z.object({ kind: optionalText }).nullish(),
});
const pruneSchema = z.object({ tokensSaved: tokensSchema, compactedToolIds: z.array(z.string()).nullish() }).nullish();
const compactSchema = z
  .object({ preservedSegment: z.object({ headUuid: z.string(), tailUuid: z.string() }).nullish() })
  .nullish();
const attachmentSchema = z.object({ type: optionalText });
const queuedSchema = z.object({ prompt: textContentSchema });

/** How the lines start that have the user's role but that Claude Code wrote. */
const NOT_TYPED =
  /^\s*(<(command-(name|message|args)|local-command-\w+|bash-(input|stdout|stderr)|task-notification|teammate-message)[ >]|<system-reminder>.*<\/system-reminder>\s*$|\[Request interrupted by user)/s;

const BOOKKEEPING = new Set<unknown>([
  ...["progress", "file-history-snapshot", "queue-operation", "summary", "last-prompt"],
  ...["ai-title", "custom-title", "agent-name", "mode", "permission-mode", "pr-link"],
]);

/** What a line adds to the history. The lines of one response all hold the same turn. */
type Line = Entry | Entry[] | undefined;

interface Thread {
  tree: Tree<Line>;
  /** The last line with a message. Progress lines dangle from earlier ones. */
  leaf: number;
  /** When the latest input was written, which is when the next request starts. */
  inputAt?: number;
}

function entriesOf(line: Line): Entry[] {
  return Array.isArray(line) ? line : line ? [line] : [];
}

/** Parallel calls fork the tree: each result hangs from the line of its own call, beside the branch. */
function activeEntries({ tree, leaf }: Thread): Entry[] {
  const onBranch = new Uint8Array(tree.values.length);
  const besideCall = new Uint8Array(tree.values.length);
  const listed = new Map<Entry, boolean>();
  for (const node of tree.branch(leaf)) {
    onBranch[node] = 1;
    const [first] = entriesOf(tree.values[node]);
    if (first?.kind === "turn") listed.set(first, false);
  }
  const active: Entry[] = [];
  tree.values.forEach((line, node) => {
    const entries = entriesOf(line);
    const [first] = entries;
    if (first?.kind === "turn") {
      if (!listed.has(first)) return;
      if (!listed.get(first)) active.push(first);
      listed.set(first, true);
      besideCall[node] = 1;
      return;
    }
    if (!first || first.kind === "result") besideCall[node] = besideCall[tree.parentOf(node) ?? -1] ?? 0;
    if (onBranch[node] || besideCall[node]) for (const entry of entries) active.push(entry);
  });
  return active;
}

class ClaudeCodeReader implements Reader {
  private readonly main: Thread = { tree: new Tree(), leaf: -1 };
  private readonly subAgents: Thread = { tree: new Tree(), leaf: -1 };
  private readonly turns = new Map<string | number, Turn>();
  private compaction: Compaction | undefined;
  /** The first and last line of what a compaction kept. */
  private readonly preserved = new Map<Entry, { head: number; tail: number }>();

  constructor(private readonly reading: Reading) {}

  add(record: JsonObject, line: number): void {
    const thread = record.isSidechain === true ? this.subAgents : this.main;
    const id = typeof record.uuid === "string" ? record.uuid : undefined;
    // A resumed session can write its earlier lines again.
    if (id !== undefined && thread.tree.find(id) !== undefined) return;
    const parent = record.parentUuid ?? record.logicalParentUuid;
    const isRoot = record.parentUuid === null && record.subtype !== "compact_boundary";
    const link = (): number => thread.tree.add(id, typeof parent === "string" ? parent : isRoot ? null : undefined);
    const linked = id === undefined ? undefined : link();
    const value = this.read(record, line, thread.inputAt);
    if (!value) return;
    thread.leaf = linked ?? link();
    thread.tree.values[thread.leaf] = value;
    if (record.type !== "assistant") thread.inputAt = timeOf(record.timestamp);
  }

  finish(): History {
    // Newer versions give each sub-agent a file of its own, in which it is the conversation.
    const entries = activeEntries(this.main.leaf === -1 ? this.subAgents : this.main);
    entries.forEach((entry, index) => {
      const segment = this.preserved.get(entry);
      if (!segment || entry.kind !== "compaction") return;
      const start = entries.findLastIndex((said, at) => at < index && isSaid(said) && said.line < segment.head) + 1;
      const kept = entries.slice(start, index).filter(isSaid);
      entry.context = entry.summary.concat(kept.filter(({ line }) => line <= segment.tail));
    });
    const requests = Array.from(this.turns.values(), (turn) => turn.request).filter((request) => request !== undefined);
    return { format: "claude-code", entries, requests };
  }

  private read(record: JsonObject, line: number, inputAt: number | undefined): Line {
    switch (record.type) {
      case "assistant":
        return this.assistant(record, line, inputAt ?? timeOf(record.timestamp));
      case "user":
        return this.user(record, line);
      case "system":
        return this.boundary(record, line);
      case "attachment": {
        if (parseEntry(attachmentSchema, record.attachment).type !== "queued_command") return undefined;
        // Typed while a turn was running, and slipped into that turn.
        return this.reading.input("injected", line, joinText(parseEntry(queuedSchema, record.attachment).prompt));
      }
      default:
        if (!BOOKKEEPING.has(record.type)) this.reading.unknown(record.type);
        return undefined;
    }
  }

  private assistant(record: JsonObject, line: number, at: number | undefined): Turn | undefined {
    const { message, costUSD } = parseEntry(assistantSchema, record);
    if (message.model === "<synthetic>") return undefined;
    const id = message.id ?? line;
    const turn = this.turns.get(id) ?? this.reading.turn(line, []);
    this.turns.set(id, turn);
    this.reading.extend(turn, assistantParts(message.content), line);
    // Each line repeats the usage, and the last has the most complete output figure.
    turn.request = toRequest(message.usage, this.reading.model(message.model), turn.request?.at ?? at) ?? turn.request;
    if (turn.request && costUSD != null) turn.request.cost = costUSD;
    return turn;
  }

  private user(record: JsonObject, line: number): Line {
    const { message, origin } = parseEntry(userSchema, record);
    const { results, text } = userContent(message.content, line, this.reading);
    if (text === undefined) return results.length === 1 ? results[0] : results;
    if (record.isCompactSummary && this.compaction) {
      this.compaction.summary.push(this.reading.input("injected", line, text));
      return [];
    }
    const byAgent = record.isMeta || record.isCompactSummary || (origin?.kind ?? "human") !== "human";
    const kind = byAgent || results.length > 0 || NOT_TYPED.test(text) ? "injected" : "prompt";
    const entries: Entry[] = [...results, this.reading.input(kind, line, text)];
    const { level, disabled, maxThinkingTokens } = (record.thinkingMetadata ?? {}) as JsonObject;
    const thinking = disabled ? "off" : (level ?? maxThinkingTokens);
    if (thinking != null) entries.push({ kind: "setting", name: "thinking level", value: JSON.stringify(thinking) });
    return entries;
  }

  private boundary(record: JsonObject, line: number): Entry | undefined {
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
    const [head, tail] = [this.lineAt(segment?.headUuid), this.lineAt(segment?.tailUuid)];
    if (head) this.preserved.set(this.compaction, { head, tail: tail ?? line });
    return this.compaction;
  }

  /** The line of the first entry at or after a node. */
  private lineAt(uuid: string | undefined): number | undefined {
    const { tree } = this.main.leaf === -1 ? this.subAgents : this.main;
    for (let node = tree.find(uuid ?? "") ?? tree.values.length; node < tree.values.length; node++) {
      const said = entriesOf(tree.values[node]).find(isSaid);
      if (said) return said.line;
    }
    return undefined;
  }
}

export const claudeCode: Format = {
  title: "Claude Code",
  recognises: (record) => "uuid" in record && "parentUuid" in record,
  open: (reading) => new ClaudeCodeReader(reading),
};

import { z } from "zod";
import { isObject, type Json, type JsonObject } from "../../conversation/message.js";
import { type Compaction, isSaid, type LogEntry, type Said } from "../log.js";
import { parseEntry, type Reading, textSchema, timeOf, tokensSchema } from "../reading.js";
import { waitBetween } from "../wait.js";
import type { ClaudeThread } from "./claude-thread.js";

const segmentSchema = z
  .object({ preservedSegment: z.object({ headUuid: z.string(), tailUuid: z.string() }).nullish() })
  .nullish();
/** A field of another shape is passed over, since the compaction happened all the same. */
const detailsSchema = z
  .object({
    trigger: textSchema.catch(undefined),
    durationMs: tokensSchema.catch(undefined),
    preservedMessages: z
      .object({ uuids: z.array(z.string()) })
      .nullish()
      .catch(undefined),
  })
  .nullish();

/** The attachments that put earlier content back into the context. */
const PUT_BACK = new Set<unknown>([
  ...["file", "compact_file_reference", "plan_file_reference"],
  ...["invoked_skills", "todo", "task_status"],
]);

function textsIn(value: Json | undefined): string[] {
  if (typeof value === "string") return [value];
  if (Array.isArray(value)) return value.flatMap(textsIn);
  return isObject(value) ? Object.entries(value).flatMap(([key, inner]) => (key === "type" ? [] : textsIn(inner))) : [];
}

/** What an attachment showed the model, if it is one that restores content. Newer versions log that as `rendered`. */
export function attachedText({ attachment, rendered }: JsonObject): string | undefined {
  if (!isObject(attachment) || !PUT_BACK.has(attachment.type)) return undefined;
  return textsIn(rendered ?? attachment).join("\n");
}

/** A compaction that is being read. Its summary and what it attaches follow on lines of their own, in either order. */
export class ClaudeCompaction {
  readonly entry: Compaction;
  readonly attached: Said[] = [];
  /** The first and last line of what it kept and, where it lists its messages, the line of each. */
  private readonly kept: { head: number; tail: number; only?: Set<number> } | undefined;

  constructor(record: JsonObject, line: number, thread: ClaudeThread, reading: Reading) {
    const segment = parseEntry(segmentSchema, record.compactMetadata)?.preservedSegment;
    const { trigger, durationMs, preservedMessages } = parseEntry(detailsSchema, record.compactMetadata) ?? {};
    const manual = trigger === "manual";
    const gap = manual ? undefined : waitBetween(timeOf(thread.lastTime), timeOf(record.timestamp));
    const summary: Said[] = [];
    const waitSeconds = durationMs ? durationMs / 1000 : gap;
    this.entry = { kind: "compaction", line, summary, context: summary, manual, waitSeconds };

    const listed = ((reading.exactContext && preservedMessages?.uuids) || []).flatMap((id) => thread.lineAt(id) ?? []);
    const head = segment && thread.lineAt(segment.headUuid);
    if (listed.length > 0)
      this.kept = { head: listed.reduce((a, b) => Math.min(a, b)), tail: line, only: new Set(listed) };
    else if (head) this.kept = { head, tail: thread.lineAt(segment.tailUuid) ?? line };
  }

  /** Fills in the context that it left. `index` is its place among the entries of the active branch. */
  complete(entries: readonly LogEntry[], index: number): void {
    const { head, tail, only } = this.kept ?? { head: Number.POSITIVE_INFINITY, tail: 0 };
    let start = index;
    for (; start > 0; start--) {
      const before = entries[start - 1] as LogEntry;
      if (isSaid(before) && before.line < head) break;
    }
    const kept = entries
      .slice(start, index)
      .filter(isSaid)
      .filter(({ line }) => line <= tail && (only?.has(line) ?? true));
    this.entry.context = [...this.entry.summary, ...kept, ...this.attached];
  }
}

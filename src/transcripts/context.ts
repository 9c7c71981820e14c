import { withoutAttachments } from "../conversation/attachments.js";
import { isSaid, type LogEntry, type Said } from "./log.js";

const PRUNED = "[tool result cleared]";

export function pruned(entry: Said): Said {
  const message =
    entry.message?.role === "tool" ? { ...withoutAttachments(entry.message), content: PRUNED } : undefined;
  return { ...entry, chars: PRUNED.length, message };
}

/** The messages with the edits among `entries` applied. The last edit of a message wins. */
export function withEdits(messages: readonly Said[], entries: readonly LogEntry[]): Said[] {
  const edits = new Map(entries.flatMap((entry) => (entry.kind === "edit" ? [[entry.target, entry] as const] : [])));
  return messages.flatMap((message) => (edits.has(message) ? (edits.get(message)?.replacement ?? []) : message));
}

/** What the model would be sent after these entries, with their compactions, prunes and edits applied. */
export function contextAfter(entries: readonly LogEntry[]): Said[] {
  const start = entries.findLastIndex((entry) => entry.kind === "compaction");
  const compaction = entries[start];
  const later = entries.slice(start + 1);
  const systemPrompt = entries
    .slice(
      0,
      Math.max(
        0,
        entries.findIndex(({ kind }) => kind !== "system"),
      ),
    )
    .filter(isSaid);
  const kept = compaction?.kind === "compaction" ? systemPrompt.concat(compaction.context) : [];
  const cleared = new Set(later.flatMap((entry) => (entry.kind === "prune" ? entry.callIds : [])));
  return withEdits(kept.concat(later.filter(isSaid)), later).map((entry) =>
    entry.kind === "result" && cleared.has(entry.callId) ? pruned(entry) : entry,
  );
}

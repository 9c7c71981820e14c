import { withoutAttachments } from "../conversation/attachments.js";
import { isSaid, type LogEntry, type Said } from "./log.js";

const PRUNED = "[tool result cleared]";

export function pruned(entry: Said): Said {
  const message =
    entry.message?.role === "tool" ? { ...withoutAttachments(entry.message), content: PRUNED } : undefined;
  return { ...entry, chars: PRUNED.length, message };
}

/** What the model would be sent after these entries, with their compactions and prunes applied. */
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
  return kept
    .concat(later.filter(isSaid))
    .map((entry) => (entry.kind === "result" && cleared.has(entry.callId) ? pruned(entry) : entry));
}

import type { LogEntry, Said } from "../log.js";

/** Codex keeps 20,000 tokens of the user's messages, which it estimates at four characters each. */
const KEPT_USER_CHARS = 80_000;

/** What a compaction kept that does not list its new history: the user's newest messages. */
export function newestUserMessages(entries: readonly LogEntry[]): Said[] {
  const kept: Said[] = [];
  let room = KEPT_USER_CHARS;
  for (let index = entries.length - 1; index >= 0 && room > 0; index--) {
    const entry = entries[index] as LogEntry;
    if (entry.kind !== "prompt") continue;
    kept.unshift(entry.chars > room ? withoutMiddle(entry, room) : entry);
    room -= entry.chars;
  }
  return kept;
}

/** The oldest kept message is cut to fit, from its middle. */
function withoutMiddle(entry: Said, chars: number): Said {
  if (entry.message?.role !== "user") return { ...entry, chars };
  const { content } = entry.message;
  const half = Math.ceil(chars / 2);
  return { ...entry, chars, message: { role: "user", content: `${content.slice(0, half)}…${content.slice(-half)}` } };
}

/** Removes the user's last messages with all that followed them. Their requests stay in the bill. */
export function rollBack(entries: LogEntry[], userTurns: number): void {
  for (let index = entries.length - 1, left = userTurns; index >= 0 && left > 0; index--) {
    if (entries[index]?.kind !== "prompt") continue;
    entries.length = index;
    left--;
  }
}

import type { Message } from "../conversation/message.js";
import { InputError } from "../errors.js";
import { findLogs, readLogs, type SkippedFile } from "./find.js";
import { isSaid, type Log, type Said } from "./log.js";

export interface LoggedMessage {
  message: Message;
  /** Where it starts in the file, from 1. In a file that is one JSON document, its position in the list. */
  line: number;
  /** The line of each part of an assistant's message, since some formats write one part to a line. */
  partLines?: number[];
  /** How many turns the model had taken, this message included. It is the `turn` of the audit. */
  turn: number;
  /** `prompt` is what the user typed, and `injected` what the agent added in the user's role. */
  kind: "system" | "prompt" | "injected" | "turn" | "result";
}

export interface LoggedCompaction {
  line: number;
  /** How many turns came before it. */
  turn: number;
  /** How many of the transcript's `messages` came before it. */
  index: number;
  /** Null when the log holds it only in encrypted form, or not at all. */
  summary: string | null;
  /** What stayed in the context beside the summary. */
  kept: LoggedMessage[];
  /** Set if the log does not mark it, and it was found by comparing requests. */
  inferred?: boolean;
}

/** An agent's log, as it was written: a call may lack its result. */
export interface LoggedTranscript {
  path: string;
  format: string;
  /** Its number, from 1, in a file that holds several conversations. */
  conversation?: number;
  /** The active branch in order, with what came before each compaction and without the summaries. */
  messages: LoggedMessage[];
  compactions: LoggedCompaction[];
  /** What could not be read. */
  warnings: string[];
}

/** Needs a log that was read with `keepText`. */
function traceLog(path: string, { format, conversation, entries, warnings }: Log): LoggedTranscript {
  const messages: LoggedMessage[] = [];
  const compactions: LoggedCompaction[] = [];
  const traced = new Map<Said, LoggedMessage>();
  let turn = 0;
  const trace = (entry: Said): LoggedMessage => {
    const { kind, line } = entry;
    const lines = entry.kind === "turn" && { partLines: entry.partLines };
    const logged = traced.get(entry) ?? { message: entry.message as Message, line, ...lines, turn, kind };
    traced.set(entry, logged);
    return logged;
  };
  for (const entry of entries) {
    if (entry.kind === "turn" && !entry.unfinished) turn++;
    if (isSaid(entry)) messages.push(trace(entry));
    if (entry.kind !== "compaction") continue;
    const summary = entry.summary.map(({ message }) => message?.content).join("\n") || null;
    const kept = entry.context.filter((said) => !entry.summary.includes(said)).map(trace);
    compactions.push({
      line: entry.line,
      turn,
      index: messages.length,
      summary,
      kept,
      ...(entry.inferred && { inferred: true }),
    });
  }
  return { path, format, ...(conversation && { conversation }), messages, compactions, warnings };
}

/**
 * Reads the agents' logs behind files and folders, in any known format, one at a time. A file that cannot be read
 * goes to `onSkip`. Without it, one that you named throws, and one in a folder is passed over.
 */
export async function* readTranscripts(
  paths: string | readonly string[],
  { onSkip = throwIfNamed }: { onSkip?: (file: SkippedFile) => void } = {},
): AsyncGenerator<LoggedTranscript> {
  const listing = await findLogs([paths].flat());
  const isNamed = (path: string): boolean => listing.found.some((file) => file.path === path && file.named);
  const report = (): void => {
    for (const file of listing.skipped.splice(0)) onSkip(file);
  };
  for await (const { path, log } of readLogs(listing, { keepText: true, exactContext: true })) {
    report();
    if (!log.missing) yield traceLog(path, log);
    else onSkip({ path, reason: log.missing, named: !log.conversation && isNamed(path) });
  }
  report();
}

function throwIfNamed({ path, reason, named }: SkippedFile): void {
  if (named) throw new InputError(`${path}: ${reason}`);
}

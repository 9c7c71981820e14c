import { parse } from "node:path";
import type { Message } from "../conversation/message.js";
import { countTokens } from "../conversation/tokens.js";
import { InputError } from "../errors.js";
import { promptTokens } from "../models/usage.js";
import { PACKED_NAME } from "./bytes.js";
import { contextAfter } from "./context.js";
import { isFold, isSaid, type LogEntry, type Said } from "./log.js";
import { type ReadOptions, readLog } from "./read.js";
import { repair } from "./repair.js";
import { locate } from "./samples.js";

/** A transcript made ready to be the conversation under test. */
export interface Conversation {
  /** The file's name without its extension. */
  name: string;
  /** Whether it is one of the synthetic samples. Any other transcript may be private. */
  sample: boolean;
  /** A valid request for every API. */
  messages: Message[];
  /** What had to change to make it valid. */
  repairs: string[];
  /** What could not be read, or is missing from the log. */
  warnings: string[];
  /** The provider's tokens for each one that `countTokens` finds, going by the log's usage. 1 without usage. */
  tokenScale: number;
}

/** More than tokenisers differ by. */
const PLAUSIBLE_SCALE = 2;

export function repaired(context: readonly Said[]): ReturnType<typeof repair> {
  return repair(
    context.flatMap(({ message, ...entry }) =>
      message ? [{ message, failed: entry.kind === "turn" && entry.failed }] : [],
    ),
  );
}

function recordedTokens(entry: LogEntry | undefined): number {
  return entry?.kind === "turn" && entry.request && !entry.copy ? promptTokens(entry.request.usage) : 0;
}

function sentAt(entries: readonly LogEntry[], turn: number): ReturnType<typeof repair> {
  return repaired(contextAfter(entries.slice(0, turn)));
}

/** The index of the largest request, by the log's usage or, where it has none, by the length of its text. */
function largestRequest(entries: readonly LogEntry[]): number {
  let largest = { end: entries.length, tokens: 0, chars: 0 };
  let chars = 0;
  entries.forEach((entry, end) => {
    if (entry.kind === "turn") {
      const tokens = recordedTokens(entry);
      if (tokens > largest.tokens || (tokens === largest.tokens && chars > largest.chars)) {
        largest = { end, tokens, chars };
      }
    }
    if (entry.kind === "compaction") chars = entry.context.reduce((sum, kept) => sum + kept.chars, 0);
    else if (isSaid(entry)) chars += entry.chars;
  });
  return largest.end;
}

/** The scale of what was added up to a turn since the last fold, in which a prefix that the log lacks cancels out. */
function scaleOfGrowth(entries: readonly LogEntry[], turn: number, counted: number): number {
  const fold = entries.findLastIndex((entry, index) => index < turn && isFold(entry));
  const first = entries.findIndex((entry, index) => index > fold && recordedTokens(entry) > 0);
  const added = counted - countTokens(sentAt(entries, first).messages);
  const scale = added > 0 ? (recordedTokens(entries[turn]) - recordedTokens(entries[first])) / added : 1;
  return Math.min(Math.max(scale, 1), PLAUSIBLE_SCALE);
}

/**
 * Loads a transcript, or a sample by name. Of a log that was compacted or pruned, it takes the largest context that
 * was really sent, unless `history` is `whole`.
 */
export async function loadConversation(
  pathOrSample: string,
  {
    history,
    ...options
  }: { history?: "largest-context" | "whole" } & Pick<ReadOptions, "exactContext" | "keepAttachments"> = {},
): Promise<Conversation> {
  const { path, sample } = locate(pathOrSample);
  const { entries, warnings, unknownEntries, missing } = await readLog(path, { keepText: true, ...options });
  if (missing) throw new InputError(`${path}: ${missing}`);
  for (const [type, count] of Object.entries(unknownEntries)) {
    warnings.push(`entries of the unknown type ${JSON.stringify(type)} are left out: ${count}`);
  }
  const largest = largestRequest(entries);
  const sent = sentAt(entries, largest);
  const whole = history === "whole";
  const chosen =
    entries.some(isFold) && !whole ? sent : repaired(whole ? entries.filter(isSaid) : contextAfter(entries));
  if (chosen.messages.every((message) => message.role === "system")) {
    throw new InputError(`${path}: the transcript holds no conversation.`);
  }
  const recorded = recordedTokens(entries[largest]);
  const counted = recorded > 0 ? countTokens(sent.messages) : 0;
  let tokenScale = counted > 0 ? recorded / counted : 1;
  if (tokenScale > PLAUSIBLE_SCALE) {
    tokenScale = scaleOfGrowth(entries, largest, counted);
    warnings.push(
      `the log holds about ${Math.round(counted * tokenScale)} of the ${recorded} tokens of its largest prompt. ` +
        "The rest (system prompt, tools or earlier history) is left out of these sizes and costs",
    );
  }
  return { name: parse(path.replace(PACKED_NAME, "")).name, sample, ...chosen, warnings, tokenScale };
}

import { type Message, type Part, user } from "../conversation/message.js";
import { countTokens } from "../conversation/tokens.js";
import { pairGroups } from "../conversation/tool-pairs.js";
import { InputError } from "../errors.js";
import { drawFrom } from "../probes/draw.js";
import { plural } from "../text/format.js";
import { objectIn } from "../wire/body.js";
import { type Storyline, SYSTEM_PROMPT } from "./conversations.js";
import { fact, ref } from "./markers.js";
import type { FoldJob } from "./record.js";
import { Writer } from "./writer.js";

/** A user's log, as groups of messages between which it can be cut. */
export interface CutLog {
  path: string;
  groups: Message[][];
}

interface CutOptions {
  /** Cut 0 ends where the log does, and the others where the seed says. */
  number: number;
  seed: number;
  tokens: number;
  /** Writes the filler, at the pace of `turns` turns in `tokens`. */
  ordinary: Storyline;
  turns: number;
}

const MOST_LOGS = 20;
/** Marks each stretch of about this many characters. */
const STRETCH = /[\s\S]{1,400}(?:[^\n]{0,400}\n|\S{0,100})/gu;
const SHORT_ARGUMENT = 200;
/** A log's markers start above those of the filler, and below those of the other conversation in `no-leaks`. */
const [FIRST_REF, FIRST_FACT] = [300_000, 300];
const MOST_FACTS = 10;

/** Reads the logs, and mends what a provider would have refused before any fold. */
export async function readCutLogs(paths: readonly string[], warn: (text: string) => void): Promise<CutLog[]> {
  if (paths.length === 0) return [];
  const [{ readTranscripts }, { repair }] = await Promise.all([
    import("../transcripts/traced.js"),
    import("../transcripts/repair.js"),
  ]);
  const logs: CutLog[] = [];
  let skipped = 0;
  const onSkip = ({ path, reason, named }: { path: string; reason: string; named: boolean }): void => {
    if (named) throw new InputError(`${path}: ${reason}`);
    skipped++;
  };
  for await (const { path, messages } of readTranscripts(paths, { onSkip })) {
    if (logs.length === MOST_LOGS) {
      warn(`Only the first ${MOST_LOGS} logs were tried. Name the others in a run of their own.`);
      break;
    }
    const groups = pairGroups(repair(messages.filter(({ kind }) => kind !== "system")).messages);
    if (groups.length > 1) logs.push({ path, groups });
    else skipped++;
  }
  if (logs.length === 0) throw new InputError(`No conversation was found in ${paths.join(", ")}.`);
  if (skipped > 0) warn(`${plural(skipped, "file")} held no conversation that could be read.`);
  return logs;
}

/** Puts markers into every text, and a fact into the last few of the user's messages. */
function marked(messages: readonly Message[]): Message[] {
  let refs = FIRST_REF;
  const twice = (marker: string): string => `${marker} ${marker}`;
  const mark = (text: string): string =>
    text.trim() && text.toWellFormed().replace(STRETCH, (stretch) => `${twice(ref(++refs))} ${stretch}`);
  const markPart = (part: Part): Part[] => {
    if (part.type === "text") return [{ type: "text", text: mark(part.text) }];
    // Another provider's own summary could not be sent on.
    if (part.type !== "tool-call") return part.type === "reasoning" ? [part] : [];
    const input = objectIn(part.arguments) ? part.arguments : JSON.stringify({ input: part.arguments });
    const markLong = (_: string, value: unknown): unknown =>
      typeof value !== "string" ? value : value.length > SHORT_ARGUMENT ? mark(value) : value.toWellFormed();
    return [{ ...part, arguments: JSON.stringify(JSON.parse(input, markLong)) }];
  };
  const asked = messages.filter(({ role }) => role === "user").slice(-MOST_FACTS);
  return messages.map((message): Message => {
    if (message.role === "assistant") return { role: "assistant", content: message.content.flatMap(markPart) };
    const note = asked.includes(message) ? `${twice(fact(FIRST_FACT + asked.indexOf(message)))} ` : "";
    return { ...message, content: note + mark(message.content) };
  });
}

/** A stretch of a log of about `tokens` tokens. Filler makes up what a short log lacks, before it or after it by turns. */
export function cutOf(
  { path, groups }: CutLog,
  { number, tokens, seed, ordinary, turns }: CutOptions,
): Pick<FoldJob, "added" | "origin"> {
  let end = number === 0 ? groups.length : drawFrom(seed, `cut ${number}`).int(2, groups.length);
  let start = end;
  let size = 0;
  while (size < tokens && (start > 0 || end < groups.length))
    size += countTokens(groups[start > 0 ? --start : end++] ?? []);
  const stretch = groups.slice(start, end).flat();
  const request = groups.slice(0, start).findLast(([first]) => first?.role === "user") ?? [user("Go on.")];
  const own = marked(stretch[0]?.role === "user" ? stretch : [...request, ...stretch]);
  const lacking = tokens - countTokens(own);
  const filler =
    lacking > 0 ? ordinary(new Writer({ calls: "filler" }), lacking, Math.ceil((turns * lacking) / tokens)) : [];
  const first = groups.slice(0, start).flat().length + 1;
  return {
    added: [SYSTEM_PROMPT, ...(number % 2 === 0 ? [...filler, ...own] : [...own, ...filler])],
    origin: `${path}, messages ${first} to ${first + stretch.length - 1}`,
  };
}

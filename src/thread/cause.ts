import { contentKey } from "../conversation/compare.js";
import { fullTextOf, type Message, toolCallsOf } from "../conversation/message.js";
import { contentWords, NEGATION } from "../probes/content-words.js";
import type { Answer, ProbeOutcome } from "../probes/outcome.js";
import type { PlantedProbe } from "../probes/probe.js";
import { mentions, plain } from "../probes/score.js";
import { type FoldRecord, isOpaque } from "./record.js";
import { danglingPointers, holdsAnything, storedFiles } from "./stored.js";
import { type Loss, textsOf, traceLosses } from "./trace.js";
import type { Turn } from "./turn.js";

type Death = NonNullable<ProbeOutcome["death"]>;

/** Where the verbatim tail starts in `conversation`: from there on, every message still stands in the context. */
export function tailStart(conversation: readonly Message[], { messages, options }: Turn): number {
  const kept = new Set(messages.map(contentKey));
  const start = conversation.findLastIndex((message) => !kept.has(contentKey(message))) + 1;
  if (!options.clearToolResults) return start;
  const calls = conversation.flatMap((message, index) => toolCallsOf(message).map(() => index));
  return Math.max(start, calls.at(-options.clearToolResults.keep) ?? 0);
}

function holds(messages: readonly Message[], values: readonly string[]): boolean {
  return textsOf(messages).some((text) => mentions(text, values));
}

function linesOf(messages: readonly Message[]): string[] {
  return messages.flatMap((message) => fullTextOf(message).split("\n"));
}

function plantedLines({ planted }: PlantedProbe): string[] {
  return planted.flatMap((text) => text.split("\n")).map((line) => line.replace(/^\w+: (?:… )?| …$/g, ""));
}

function standsAsPlanted(messages: readonly Message[], probe: PlantedProbe): boolean {
  const lines = new Set(linesOf(messages));
  return plantedLines(probe).every((line) => lines.has(line));
}

const JSON_TEXT = /\\["nu]|"\s*:\s*["[{]/;

/**
 * Whether each line that holds the value is made of the planted words and the question's. The value alone is not enough
 * to blame the reader, since the words around it may have been lost or turned round.
 */
function restates(context: readonly Message[], probe: PlantedProbe): boolean {
  const original = plantedLines(probe);
  const source = plain(original.filter((line) => mentions(line, probe.accept)).join(" "));
  const asked = contentWords(plain(probe.question));
  const known = new Set([...contentWords(plain(original.join(" "))), ...asked]);
  const passages = linesOf(context).filter((line) => !JSON_TEXT.test(line) && mentions(line, probe.accept));
  const isPlain = (passage: string): boolean => {
    const words = contentWords(passage);
    return (
      NEGATION.test(passage) === NEGATION.test(source) &&
      words.every((word) => known.has(word)) &&
      asked.filter((word) => words.includes(word)).length > asked.length / 2
    );
  };
  return passages.length > 0 && passages.map(plain).every(isPlain);
}

/** Words between two values which say that the first has replaced the second, or the second the first. */
const FIRST_IS_NEWER =
  /\b(instead of|rather than|in place of|not|no longer|was|formerly|previously|replac(es|ing)|supersed(es|ing))\b(?! (replaced|changed|superseded))/;
const SECOND_IS_NEWER =
  /->|=>|→|^ ?to ?$|\b((replaced|superseded) (by|with)|(changed|corrected|moved|switched|updated) to|now)\b/;

/** Which value a line gives as the current one. It is the old one if that stands alone, and unclear if no word says. */
function currentIn(line: string, { accept, stale = [] }: PlantedProbe): "new" | "old" | "unclear" {
  if (!mentions(line, accept)) return "old";
  const text = plain(line);
  const [fresh, old] = [accept, stale].map((values) => plain(values.find((value) => mentions(line, [value])) ?? ""));
  const [first = "", second = ""] = [fresh, old].toSorted((a = "", b = "") => text.indexOf(a) - text.indexOf(b));
  const between = text.slice(text.indexOf(first) + first.length, text.indexOf(second));
  const [firstIsNewer, secondIsNewer] = [FIRST_IS_NEWER.test(between), SECOND_IS_NEWER.test(between)];
  if (firstIsNewer === secondIsNewer) return "unclear";
  return firstIsNewer === (first === fresh) ? "new" : "old";
}

/** The context holds both values, and the reader gave the old one. Only text that a fold wrote can be to blame. */
function blameForStale(context: readonly Message[], probe: PlantedProbe): Death["cause"] {
  const planted = new Set(plantedLines(probe));
  const written = linesOf(context).filter((line) => !planted.has(line) && mentions(line, probe.stale ?? []));
  const readings = written.map((line) => currentIn(line, probe));
  if (readings.includes("old")) return "stale";
  return readings.length > 0 && !readings.includes("unclear") ? "unused" : "unknown";
}

export interface Reading {
  answer: Answer;
  /** The prompt that the question followed. */
  asked: Turn;
  /** Whether the message that gives the answer stood in that prompt, word for word. */
  intact: boolean;
}

/** Whether a fold that lost the fact had undertaken to store it, although it cannot be fetched now. */
function brokeItsPointer({ fold: { stored }, shown }: Loss<FoldRecord>, { accept }: PlantedProbe): boolean {
  if (!stored) return false;
  if (danglingPointers(stored).length > 0 || holds(storedFiles(stored), accept)) return true;
  // Notes hold only what a summariser chose to write, but a search should find all that was removed.
  const searches = stored.tools.some(({ name, description }) => /search|grep|find/i.test(`${name} ${description}`));
  return searches || (holdsAnything(stored) && !shown);
}

/** Why a probe was missed, given the folds that changed the context up to its question. */
export function causeOfLoss(
  probe: PlantedProbe,
  { answer, asked, intact }: Reading,
  folds: readonly (FoldRecord & { row: { fold: number } })[],
): Death {
  const { accept, stale = [] } = probe;
  const context = asked.messages;
  const literal = mentions(probe.planted.join("\n"), accept) && !accept.some((value) => /^(yes|no)$/i.test(value));
  if (intact && literal && !probe.relational) return { cause: "unused", fold: null };
  if (isOpaque(asked)) return { cause: "unknown", fold: null };
  if (standsAsPlanted(context, probe)) return { cause: "unused", fold: null };
  if (literal && holds(context, accept)) {
    if (holds(context, stale) && mentions(answer.text, stale))
      return { cause: blameForStale(context, probe), fold: null };
    return { cause: !probe.relational && restates(context, probe) ? "unused" : "unknown", fold: null };
  }
  const isIn = (messages: readonly Message[]): boolean =>
    literal ? holds(messages, accept) : standsAsPlanted(messages, probe);
  const loss = traceLosses(folds, (messages) => new Set(isIn(messages) ? [probe] : [])).get(probe);
  // A summary can carry an answer such as "yes" in any words, so only a fold without a summariser shows its loss.
  if (!loss || (!literal && loss.fold.calls.length > 0)) return { cause: "unknown", fold: null };
  const { fold } = loss.fold.row;
  if (answer.stored) return answer.fetched?.found ? { cause: "unused", fold: null } : { cause: "not-fetched", fold };
  if (brokeItsPointer(loss, probe)) return { cause: "broken-pointer", fold };
  if (!loss.shown) return { cause: "never-shown", fold };
  return { cause: holds(context, stale) ? "stale" : "dropped", fold };
}

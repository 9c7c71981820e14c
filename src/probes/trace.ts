import { contentKey } from "../conversation/compare.js";
import { fullTextOf, type Message, partsOf, toolCallsOf } from "../conversation/message.js";
import type { RequestOptions } from "../models/model.js";
import { contentWords, NEGATION } from "./content-words.js";
import type { Answer, ProbeOutcome } from "./outcome.js";
import type { PlantedProbe } from "./probe.js";
import { mentions, plain } from "./score.js";

/** What one fold took in, showed its summariser and left behind. */
export interface FoldTrace {
  fold: number;
  handed: readonly Message[];
  shown: readonly Message[];
  context: readonly Message[];
  options: RequestOptions;
}

/** Whether the provider holds some of the context in a form that cannot be read from here. */
export function isOpaque({ context, options }: Pick<FoldTrace, "context" | "options">): boolean {
  return (
    options.clearToolResults !== undefined ||
    context.flatMap(partsOf).some((part) => part.type === "opaque" && !part.text)
  );
}

/** Where the verbatim tail starts in `conversation`: from there on, every message still stands in the context. */
export function tailStart(conversation: readonly Message[], { context, options }: FoldTrace): number {
  const kept = new Set(context.map(contentKey));
  const start = conversation.findLastIndex((message) => !kept.has(contentKey(message))) + 1;
  if (!options.clearToolResults) return start;
  const calls = conversation.flatMap((message, index) => toolCallsOf(message).map(() => index));
  return Math.max(start, calls.at(-options.clearToolResults.keep) ?? 0);
}

/** A transcript written out as JSON, once or more, joins a value to the letter of an escape before it. */
export function unescaped(text: string): string {
  return text
    .replace(/\\+u([\da-f]{4})/gi, (_, code: string) => String.fromCharCode(Number.parseInt(code, 16)))
    .replace(/\\+[nrt]/g, "\n");
}

function holds(messages: readonly Message[], values: readonly string[]): boolean {
  return messages.map(fullTextOf).some((text) => mentions(text, values) || mentions(unescaped(text), values));
}

const JSON_TEXT = /\\["nu]|"\s*:\s*["[{]/;

/**
 * Whether the context plainly states the fact: as it was planted, or in a line made of its words and the question's.
 * The value alone is not enough to blame the reader, since the words around it may have been lost or turned round.
 */
function statesFact(context: readonly Message[], { planted, question, accept }: PlantedProbe): boolean {
  const original = planted.flatMap((text) => text.split("\n")).map((line) => line.replace(/^\w+: (?:… )?| …$/g, ""));
  const lines = context.flatMap((message) => fullTextOf(message).split("\n"));
  if (original.every((line) => lines.includes(line))) return true;
  const source = plain(original.filter((line) => mentions(line, accept)).join(" "));
  const asked = contentWords(plain(question));
  const known = new Set([...contentWords(plain(original.join(" "))), ...asked]);
  const passages = lines.filter((line) => !JSON_TEXT.test(line) && mentions(line, accept)).map(plain);
  const restates = (passage: string): boolean => {
    const words = contentWords(passage);
    return (
      NEGATION.test(passage) === NEGATION.test(source) &&
      words.every((word) => known.has(word)) &&
      asked.filter((word) => words.includes(word)).length > asked.length / 2
    );
  };
  return passages.length > 0 && passages.every(restates);
}

/** Where a fact died, given the folds that changed the context up to the question. */
export function traceDeath(
  probe: PlantedProbe,
  answer: Answer,
  folds: readonly FoldTrace[],
): NonNullable<ProbeOutcome["death"]> {
  const { accept, stale = [] } = probe;
  const last = folds.at(-1);
  const literal = mentions(probe.planted.join("\n"), accept) && !accept.some((value) => /^(yes|no)$/i.test(value));
  if (!last || !literal || isOpaque(last)) return { cause: "unknown", fold: null };
  const staleSurvived = holds(last.context, stale);
  if (holds(last.context, accept)) {
    if (staleSurvived && mentions(answer.text, stale)) return { cause: "stale", fold: null };
    return { cause: !probe.relational && statesFact(last.context, probe) ? "unused" : "unknown", fold: null };
  }
  const fatal = folds.findLast(({ handed, context }) => holds(handed, accept) && !holds(context, accept));
  if (!fatal) return { cause: "unknown", fold: null };
  if (!holds(fatal.shown, accept)) return { cause: "never-shown", fold: fatal.fold };
  return { cause: staleSurvived ? "stale" : "dropped", fold: fatal.fold };
}

import { contentKey } from "../conversation/compare.js";
import { fullTextOf, type Message, partsOf, toolCallsOf } from "../conversation/message.js";
import type { RequestOptions } from "../models/model.js";
import type { Answer, ProbeOutcome } from "./outcome.js";
import type { PlantedProbe } from "./probe.js";
import { mentions } from "./score.js";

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

/** Where a fact died, given the folds that changed the context up to the question. */
export function traceDeath(
  probe: PlantedProbe,
  answer: Answer,
  folds: readonly FoldTrace[],
): NonNullable<ProbeOutcome["death"]> {
  const holds = (messages: readonly Message[], values: readonly string[]): boolean =>
    messages.some((message) => mentions(fullTextOf(message), values));
  const { accept, stale = [] } = probe;
  const last = folds.at(-1);
  const literal = mentions(probe.planted.join("\n"), accept) && !accept.some((value) => /^(yes|no)$/i.test(value));
  if (!last || !literal || isOpaque(last)) return { cause: "unknown", fold: null };
  const staleSurvived = holds(last.context, stale);
  if (holds(last.context, accept)) {
    if (staleSurvived && mentions(answer.text, stale)) return { cause: "stale", fold: null };
    return { cause: probe.relational ? "unknown" : "unused", fold: null };
  }
  const fatal = folds.findLast(({ handed, context }) => holds(handed, accept) && !holds(context, accept));
  if (!fatal) return { cause: "unknown", fold: null };
  if (!holds(fatal.shown, accept)) return { cause: "never-shown", fold: fatal.fold };
  return { cause: staleSurvived ? "stale" : "dropped", fold: fatal.fold };
}

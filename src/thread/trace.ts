import { fullTextOf, type Message } from "../conversation/message.js";
import { answered, type Call } from "../models/model.js";

/** The part of a fold's record that the tracer reads. */
type TracedFold = Record<"before" | "shown" | "messages", readonly Message[]> & { calls: readonly Call[] };

/** Finds the facts that some messages hold: planted markers, a probe's answer or the values that a log went on to use. */
export type FactFinder<Fact> = (messages: readonly Message[]) => ReadonlySet<Fact>;

/** Where a fact left the context. */
export interface Loss<Fold extends TracedFold = TracedFold> {
  /** The last fold that was given the fact and did not return it. */
  fold: Fold;
  /** That fold sent it to its summariser. */
  shown: boolean;
  /** That fold or an earlier one sent it in a call that was answered in full. */
  summarised: boolean;
}

/** The facts that went into one of `folds` and are not in the result of the last, each with the fold that lost it. */
export function traceLosses<Fact, Fold extends TracedFold>(
  folds: readonly Fold[],
  factsIn: FactFinder<Fact>,
): Map<Fact, Loss<Fold>> {
  const losses = new Map<Fact, Loss<Fold>>();
  const summarised = new Set<Fact>();
  for (const fold of folds) {
    const [kept, shown] = [factsIn(fold.messages), factsIn(fold.shown)];
    const read = fold.calls.every(answered)
      ? shown
      : factsIn(fold.calls.filter(answered).flatMap(({ request }) => request.messages));
    for (const fact of read) summarised.add(fact);
    for (const fact of factsIn(fold.before))
      losses.set(fact, { fold, shown: shown.has(fact), summarised: summarised.has(fact) });
    for (const fact of kept) losses.delete(fact);
  }
  return losses;
}

/** A transcript written out as JSON, once or more, joins a value to the letter of an escape before it. */
function unescaped(text: string): string {
  return text
    .replace(/\\+u([\da-f]{4})/gi, (_, code: string) => String.fromCharCode(Number.parseInt(code, 16)))
    .replace(/\\+[nrt]/g, "\n");
}

/** The texts in which to look for a value: each message as it is, and as it reads with JSON's escapes undone. */
export function textsOf(messages: readonly Message[]): string[] {
  return messages.map(fullTextOf).flatMap((text) => (text.includes("\\") ? [text, unescaped(text)] : [text]));
}

import { dropReasoning } from "../../compaction/reasoning.js";
import { contentKey } from "../../conversation/compare.js";
import { type Message, user } from "../../conversation/message.js";
import { groupBy } from "../../group.js";
import { WordFinder } from "../../probes/mining/words.js";
import { pooledRate, type Rate } from "../../stats/rate.js";
import { type FoldRecord, isOpaque } from "../../thread/record.js";
import { createLookUp, storedFiles } from "../../thread/stored.js";
import { type FactFinder, textsOf, traceLosses } from "../../thread/trace.js";
import type { LogCut } from "./draw-cuts.js";
import type { NeededValue, ScoredCut } from "./result.js";

/** The lost values that stand in a stored file, or that one of the compactor's tools finds. */
async function fetchable(
  { stored }: FoldRecord,
  lost: readonly string[],
  heldBy: FactFinder<string>,
): Promise<Set<string>> {
  const found = new Set(stored && heldBy(storedFiles(stored)));
  const lookUp = createLookUp();
  for (const tool of stored?.tools ?? []) {
    for (const value of lost) {
      if (!found.has(value) && heldBy([user(await lookUp(tool, value))]).has(value)) found.add(value);
    }
  }
  return found;
}

/** Each run of three words, so that a reply is still found once it has been parsed, trimmed or wrapped. */
function phrasesIn(text: string): string[] {
  const words = text.match(/[\p{L}\p{N}]+/gu) ?? [];
  return words.slice(0, Math.max(1, words.length - 2)).map((_, at) => words.slice(at, at + 3).join(" "));
}

/** Whether the fold's result or its files hold anything that a model wrote. If not, showing a value to the model saved nothing. */
export function usesReply(fold: FoldRecord): boolean {
  if (fold.calls.length === 0) return false;
  if (fold.outcome !== "folded" || isOpaque(fold)) return true;
  const own = new Set(fold.before.map(contentKey));
  const added = fold.messages.filter((message) => !own.has(contentKey(message)));
  const written = textsOf([...added, ...(fold.stored ? storedFiles(fold.stored) : [])]);
  const words = ` ${written.join(" ").replace(/[^\p{L}\p{N}]+/gu, " ")} `;
  const replies = textsOf(fold.calls.flatMap(({ reply }) => reply?.message ?? []));
  return replies.flatMap(phrasesIn).some((phrase) => words.includes(` ${phrase} `));
}

/** What a fold did with each needed value. */
export async function fatesOf({ needed, history }: LogCut, fold: FoldRecord): Promise<NeededValue[]> {
  const finder = new WordFinder(needed.map(({ value }) => value));
  const heldBy = (messages: readonly Message[]): Set<string> =>
    new Set(textsOf(messages).flatMap((text) => [...finder.in(text)]));
  const [handed, losses] = [heldBy(dropReasoning(history)), traceLosses([fold], heldBy)];
  const stored = await fetchable(fold, [...losses.keys()], heldBy);
  const summarised = usesReply(fold);
  const fateOf = (value: string): NeededValue["fate"] => {
    // After a failed fold everything is still there, which is no credit to the compactor.
    if (fold.outcome !== "folded" || fold.options.clearToolResults) return "unknown";
    const loss = losses.get(value);
    if (!loss) return "kept";
    if (stored.has(value)) return "stored";
    return loss.shown && summarised ? "shown" : isOpaque(fold) ? "unknown" : "gone";
  };
  // An aborted turn is left out of the history, and what only it held was never handed over.
  // Nor is a value owed that stood only in reasoning, which providers drop after an edit and refuse to see quoted.
  return needed.filter(({ value }) => handed.has(value)).map((use) => ({ ...use, fate: fateOf(use.value) }));
}

export function underCeiling({ fate }: NeededValue): boolean {
  return fate !== "gone";
}

/** A share of the needed values whose fate is known, or of those that `counts` picks, with the log as the unit. */
export function shareOfNeeded(
  cuts: readonly ScoredCut[],
  isHit: (value: NeededValue) => boolean,
  counts: (value: NeededValue) => boolean = () => true,
): Rate {
  return pooledRate(
    [...groupBy(cuts, ({ trial }) => trial).values()].map((own) => {
      const known = own.flatMap(({ needed }) => needed).filter((value) => value.fate !== "unknown" && counts(value));
      return { hits: known.filter(isHit).length, total: known.length };
    }),
  );
}

import { capitalise, formatTokens } from "../text/format.js";
import type { ConversationBill } from "../thread/bill.js";
import type { FoldRow } from "../thread/fold-row.js";
import { type Judgement, worstOf } from "../verdict.js";

const SOUND: Judgement = {
  verdict: "pass",
  reason: "Every compaction got under the target size, and every turn fitted the window.",
};

const FIXED_TRIGGER =
  'The compactor declined every time. If it has a fixed trigger, such as 100,000 tokens, these conversations are too short for it. Derive the trigger from the `window` or `target` in its input, lower it for the test, or use the recipe "Real sizes" in foldcheck\'s docs/live.md.';

/** Whether a fold broke, or left the context larger than it had to. Declining is sound while under the target. */
export function fellShort({ outcome, tokensAfter, target, droppedPrompt }: FoldRow): boolean {
  if (droppedPrompt) return true;
  if (target === undefined) return outcome !== "folded";
  return tokensAfter > target || (outcome !== "folded" && outcome !== "declined");
}

/** A fold's outcome in a table, where one that left too much must not read as a success. */
export function outcomeOf(row: FoldRow): string {
  if (row.droppedPrompt) return "dropped the system prompt";
  return row.outcome === "folded" && fellShort(row) ? "missed its target" : row.outcome;
}

export function describeFold({ outcome, error, tokensBefore, tokensAfter, droppedPrompt }: FoldRow): string {
  if (droppedPrompt) return `failed: ${error}`;
  if (outcome === "declined") return "was declined";
  if (outcome === "not-smaller")
    return `did not shrink the context (${formatTokens(tokensBefore)} tokens before, ${formatTokens(tokensAfter)} after)`;
  return `${outcome === "overflow" ? "overflowed the window" : "failed"}: ${error}`;
}

export function describeShortfall(row: FoldRow): string {
  if (row.target === undefined || row.droppedPrompt) return describeFold(row);
  const size = `${formatTokens(row.tokensAfter)} tokens, over the target of ${formatTokens(row.target)}`;
  if (row.outcome === "declined") return `was due and was declined, with the context at ${size}`;
  return row.outcome === "folded" ? `left ${size}` : describeFold(row);
}

function describeOverflow(over: NonNullable<ConversationBill["overWindow"]>, folds: readonly FoldRow[]): string {
  const { turn, tokens, window } = over;
  const earlier = folds.filter((row) => (row.turn ?? 0) < turn);
  const cure = earlier.some(fellShort)
    ? ""
    : " A compaction was due before that turn. Compact sooner, or raise GENS or WINDOW_TOKENS.";
  return `turn ${turn} has a prompt of ${formatTokens(tokens)} tokens, which overflows the window of ${formatTokens(window)}.${cure}`;
}

interface JudgedConversation {
  /** "in trial 2", or nothing when there is only one conversation. */
  place: string;
  folds: readonly FoldRow[];
  bill?: ConversationBill;
}

function judgeConversation({ place, folds, bill }: JudgedConversation): Judgement {
  const short = folds.filter(fellShort);
  const first = short.find(({ outcome }) => outcome !== "declined") ?? short[0];
  const when = first?.turn === undefined ? "a compaction" : `the compaction after turn ${first.turn}`;
  const faults = [
    first && `${when} ${describeShortfall(first)}`.replace(/\.?$/, "."),
    bill?.overWindow && describeOverflow(bill.overWindow, folds),
  ].filter((fault) => typeof fault === "string");
  const sentences = (...clauses: string[]): string =>
    clauses.map((clause, index) => capitalise(index === 0 && place ? `${place}, ${clause}` : clause)).join(" ");
  if (faults.length > 0) return { verdict: "fail", reason: sentences(...faults) };
  if (folds.some(({ outcome }) => outcome === "folded")) return SOUND;
  return {
    verdict: "inconclusive",
    reason: sentences("the compactor never compacted, and never had to. Raise GENS or lower WINDOW_TOKENS."),
  };
}

/** The premise of a scenario that folds: every fold got under the target, and no turn passed the window. */
export function judgeFolds(conversations: readonly JudgedConversation[]): Judgement {
  const worst = worstOf(SOUND, ...conversations.map(judgeConversation));
  const folds = conversations.flatMap((conversation) => conversation.folds);
  const short = folds.filter(fellShort).length;
  const count = short > 0 ? `${short} of ${folds.length} compactions failed. ` : "";
  const neverFolded = conversations.length > 0 && folds.every(({ outcome }) => outcome === "declined");
  return { ...worst, reason: `${count}${worst.reason}${neverFolded ? `\n${FIXED_TRIGGER}` : ""}` };
}

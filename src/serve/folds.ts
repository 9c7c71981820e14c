import type { Billed } from "../cache/breaks.js";
import { findDivergence, type PlacedBlock } from "../cache/divergence.js";
import { tokensOf } from "../cache/prompt.js";

/** A request that keeps more than this share of the one before it has been edited, and not folded. */
const MOST_KEPT = 0.9;
/** Survives being written out as a transcript, in quotes or as JSON. */
const EXCERPT = /[^\n"\\]{16,40}/;

/** A request that the watcher remembers. */
export interface Watched extends Billed {
  number: number;
  /** What it cost, its reply included once that is known. Null for a model without prices. */
  costUsd: number | null;
  reply?: string;
}

/** A request that goes on from an earlier one with a smaller context. */
export interface SeenFold {
  tokensBefore: number;
  tokensAfter: number;
  /** The numbers of the requests that wrote its summary. A prune has none. */
  summaryRequests: number[];
  summaryUsd: number | null;
  /** The part of the new prompt that was not read from the cache, and what it cost beyond a read. */
  rewriteTokens: number;
  rewriteUsd: number | null;
}

const conversationOf = (blocks: readonly PlacedBlock[]): PlacedBlock[] => blocks.filter(({ head }) => !head);

function holdsExcerpt(blocks: readonly PlacedBlock[], text = ""): boolean {
  const excerpt = EXCERPT.exec(text)?.[0];
  return excerpt !== undefined && blocks.some((block) => block.text.includes(excerpt));
}

/** A title request quotes one message, and a summary request several. */
function quotes(request: Watched, conversation: readonly PlacedBlock[]): boolean {
  const own = conversationOf(request.blocks);
  return conversation.filter(({ text }) => holdsExcerpt(own, text)).length > 2;
}

/**
 * The summary requests behind `blocks`, if it is a fold of `previous`. A rewind or a new conversation is smaller too,
 * but has no summary and keeps nothing that came after the place where it differs.
 */
export function findFold(
  previous: Watched,
  since: readonly Watched[],
  blocks: readonly PlacedBlock[],
): Watched[] | undefined {
  const [old, now] = [conversationOf(previous.blocks), conversationOf(blocks)];
  const index = findDivergence(old, now)?.index;
  if (index === undefined || tokensOf(now) > tokensOf(old) * MOST_KEPT) return undefined;
  const [oldKeys, newKeys] = [new Set(old.map(({ key }) => key)), new Set(now.map(({ key }) => key))];
  const keepsLater = old.slice(index).some(({ key, kind }) => kind !== "assistant" && newKeys.has(key));
  const last = old.at(-1);
  const written = now.filter(({ key }) => !oldKeys.has(key));
  // Asked for in context, a summary follows the whole conversation, and the request for it is not kept.
  const inContext =
    last?.kind === "user" && !newKeys.has(last.key) && (keepsLater || holdsExcerpt(written, previous.reply));
  const summaries = [...(inContext ? [previous] : []), ...since.filter((request) => quotes(request, old))];
  return keepsLater || summaries.length > 0 ? summaries : undefined;
}

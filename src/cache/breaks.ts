import { HIT_STEP } from "./automatic.js";
import {
  type ChangeCause,
  findDivergence,
  type Place,
  type PlacedBlock,
  resentTokens,
  sharedBlocks,
} from "./divergence.js";
import { type CacheOutcome, type CacheProfile, tokensOf, type UnreadCause, usesMarkers } from "./prompt.js";

export type BreakCause = ChangeCause | UnreadCause;

/** A request that the cache has billed. */
export interface Billed {
  blocks: readonly PlacedBlock[];
  outcome: CacheOutcome;
  at: number;
}

export interface CacheLoss {
  cause: BreakCause;
  /** What would still stand in the way if the cause were mended. */
  also?: "no-marker" | "below-minimum";
  /** Absent where the two requests do not differ. */
  place?: Place;
  /** For `no-marker`: the place of the request's last marker, if that is in the messages but before what was lost. */
  lastMarker?: string;
  /** Tokens that were sent before and were paid for again. */
  lostTokens: number;
}

function isTurn({ kind }: PlacedBlock): boolean {
  return kind === "assistant" || kind === "tool-call" || kind === "tool-result";
}

/** A cache is read only up to a marker. So one that stands inside the part that was sent before leaves the rest unread. */
function earlyMarker(previous: Billed, now: Billed): string | undefined {
  const at = now.blocks.findLastIndex(({ marker }) => marker);
  const last = now.blocks[at];
  // A provider that adds a marker of its own stores more than the request's markers cover.
  const decides = now.outcome.stored.tokens <= tokensOf(now.blocks.slice(0, at + 1));
  return last && !last.head && decides && at + 1 < sharedBlocks(previous.blocks, now.blocks) ? last.path : undefined;
}

/** What `now` failed to read of `previous`, and why. Nothing if the provider's rules allowed no better. */
export function findLoss(previous: Billed, now: Billed, profile: CacheProfile): CacheLoss | undefined {
  const { stored } = previous.outcome;
  const { cacheRead: read, missCause } = now.outcome;
  const divergence = findDivergence(previous.blocks, now.blocks);
  const resent = resentTokens(previous.blocks, now.blocks);
  // What the previous request did not store is lost to a missing marker, or to rounding, and not to a change.
  const capped = usesMarkers(profile) ? divergence && stored.tokens > read : stored.tokens > 0;
  const lostTokens = (capped ? Math.min(resent, stored.tokens) : resent) - read;
  if (lostTokens <= 0) return undefined;
  const loss = (cause: BreakCause): CacheLoss => {
    const lastMarker = cause === "no-marker" && earlyMarker(previous, now);
    return { cause, lostTokens, ...(divergence && { place: divergence.place }), ...(lastMarker && { lastMarker }) };
  };
  // A closing question or reminder behind the last marker is no break.
  const slight = read > 0 && lostTokens < HIT_STEP;

  // Once the entry has lapsed, a change costs nothing more.
  if (stored.tokens > read && now.at > stored.until) return loss("expired");
  if (!divergence) return slight ? undefined : loss(missCause ?? "no-marker");

  const { cause, index } = divergence;
  const opening = !now.blocks.some(isTurn);
  // A new conversation may choose its own model and cache key.
  if (cause === "setting-changed" && opening && previous.blocks.some(isTurn)) return undefined;
  const resentAfter = resent - tokensOf(now.blocks.slice(0, index));
  // Another question on the same context, or a new conversation under the same system prompt, rewrites nothing.
  const branches = cause === "history-rewritten" && resentAfter < HIT_STEP && !now.blocks.slice(index).some(isTurn);
  if (branches) return slight || !missCause || (opening && missCause === "below-minimum") ? undefined : loss(missCause);
  if (stored.tokens > read) return loss(cause);
  if (read > 0) return slight ? undefined : loss("no-marker");
  const tooShort = !usesMarkers(profile) || tokensOf(previous.blocks) < profile.cacheMinTokens;
  return { ...loss(cause), also: tooShort ? "below-minimum" : "no-marker" };
}

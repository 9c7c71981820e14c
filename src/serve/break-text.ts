import type { Place } from "../cache/divergence.js";
import { LOOK_BACK } from "../cache/markers.js";
import { groupBy } from "../group.js";
import { sumKnown } from "../models/prices.js";
import { formatTokens } from "../text/format.js";
import type { CacheBreak, SeenFold } from "./watcher.js";

const CAUSES: Record<CacheBreak["cause"], { name: string; cure: string }> = {
  fold: { name: "fold", cure: "A fold pays again for what it keeps. Fold seldom, or when the cache is cold." },
  "system-changed": {
    name: "system changed",
    cure: "Keep the system prompt fixed, and put what varies in the newest message.",
  },
  "tools-changed": {
    name: "tools changed",
    cure: "Send the same tools in every request, in the same order and with their keys in the same order.",
  },
  "history-rewritten": {
    name: "history rewritten",
    cure: "Only append. Where old messages must change, change many at once, or when the cache is cold.",
  },
  "reasoning-dropped": {
    name: "reasoning dropped",
    cure: "Send earlier reasoning back unchanged, to a model that keeps it between turns.",
  },
  "setting-changed": { name: "setting changed", cure: "Keep this setting the same throughout a conversation." },
  expired: { name: "expired", cure: "Ask for a longer lifetime, or use the cold start to fold." },
  "no-marker": {
    name: "no marker",
    cure: "Put a cache marker at the end of what will be sent again, and one at or after it in the next request.",
  },
  "below-minimum": { name: "below the minimum", cure: "A prompt this short is never cached." },
  "beyond-look-back": {
    name: "beyond the look-back",
    cure: `An entry is found only within ${LOOK_BACK} positions before a marker. Keep a marker where the last request had one.`,
  },
};

export function causeName(cause: CacheBreak["cause"]): string {
  return CAUSES[cause].name;
}

/** A request that has markers must not be told that it has none. */
export function breakName({ cause, lastMarker }: CacheBreak): string {
  return cause === "no-marker" && lastMarker ? "marker too early" : causeName(cause);
}

/** On one line, with every character that could steer a terminal or hide a difference spelt out. */
function quote(text: string | null): string {
  if (text === null) return "(nothing)";
  return JSON.stringify(text).replace(
    /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu,
    (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`,
  );
}

export function describePlace({ path, offset, before, after }: Place): string[] {
  if (before === after)
    return [`First difference: ${path}, in its role, id, signature, image or options, not its text`];
  return [`First difference: ${path}, offset ${offset}`, `  before: ${quote(before)}`, `  after:  ${quote(after)}`];
}

export function describeMoney(usd: number | null): string {
  const digits = { maximumFractionDigits: 4, maximumSignificantDigits: 2, roundingPriority: "morePrecision" } as const;
  return usd === null ? "cost unknown (the model has no prices)" : `$${usd.toLocaleString("en-US", digits)}`;
}

export function describeLoss(tokens: number, usd: number | null): string {
  return `${formatTokens(tokens)} tokens, ${describeMoney(usd)}`;
}

export function describeFold(request: number, previous: number | undefined, fold: SeenFold): string {
  const { tokensBefore, tokensAfter, summaryRequests, summaryUsd, rewriteTokens, rewriteUsd } = fold;
  const calls = summaryRequests.map((number) => `#${number}`).join(", ");
  return [
    `Request ${request} is a fold of request ${previous}: from ${formatTokens(tokensBefore)} tokens to ${formatTokens(tokensAfter)}`,
    calls ? `Summary (${calls}): ${describeMoney(summaryUsd)}` : "No summary request was seen.",
    `Cache rewrite: ${describeLoss(rewriteTokens, rewriteUsd)}`,
  ].join("\n  ");
}

/** A line for each cause. */
export function describeCauses(breaks: readonly CacheBreak[]): string[] {
  return [...groupBy(breaks, breakName)].map(([name, ofCause]) => {
    const tokens = ofCause.reduce((sum, { lostTokens }) => sum + lostTokens, 0);
    const lost = describeLoss(tokens, sumKnown(ofCause.map(({ lostUsd }) => lostUsd)));
    return `  ${name}: ${ofCause.length}, first in request ${ofCause[0]?.request}; lost ${lost}`;
  });
}

/** A break as a few lines of text: its cause, place, cost and cure. */
export function describeBreak(cacheBreak: CacheBreak): string {
  const { request, previous, cause, also, place, lostTokens, lostUsd, detail, lastMarker } = cacheBreak;
  return [
    `Request ${request} broke the cache of request ${previous}: ${breakName(cacheBreak)}`,
    ...(lastMarker ? [`Its last marker is on ${lastMarker}, and the cache is read no further than that.`] : []),
    ...(place ? describePlace(place) : []),
    `Lost: ${describeLoss(lostTokens, lostUsd)}`,
    ...(also ? [`Mending this alone saves nothing, since there is a second cause: ${causeName(also)}.`] : []),
    ...(detail ? [detail] : []),
    CAUSES[cause].cure,
  ].join("\n  ");
}

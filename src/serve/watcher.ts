import { type Billed, type BreakCause, type CacheLoss, findLoss } from "../cache/breaks.js";
import { createCache, type PromptCache } from "../cache/cache.js";
import { type Divergence, findDivergence } from "../cache/divergence.js";
import { findPredecessor } from "../cache/predecessor.js";
import { type CacheOutcome, tokensOf } from "../cache/prompt.js";
import { type Exchange, findFold, MOST_KEPT } from "../conversation/folds.js";
import { type Api, assistant, type Message } from "../conversation/message.js";
import { costOf, costOverRead, ratesFor, sumKnown } from "../models/prices.js";
import type { Profile } from "../models/profile.js";
import { type Counted, countBlock } from "../simulator/count.js";
import { isTurnScoped, type Prompt, render } from "../simulator/render.js";
import { blocksOf } from "../wire/blocks.js";
import type { Body } from "../wire/body.js";

/** How many requests are remembered that no later one has extended. */
const REMEMBERED = 64;

/** A request that paid again for tokens that an earlier one had sent. Requests are numbered from 1. */
export interface CacheBreak extends Omit<CacheLoss, "cause"> {
  cause: BreakCause | "fold";
  request: number;
  /** The earlier request that it goes on from. */
  previous: number;
  /** What the lost tokens cost beyond their price as a cache read. Null for a model without prices. */
  lostUsd: number | null;
  /** Particulars of the cause, such as how long the pause was. */
  detail?: string;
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

interface RememberedRequest extends Billed, Exchange {
  number: number;
  /** What it cost, its reply included once that is known. Null for a model without prices. */
  costUsd: number | null;
  outputRate: number;
}

export interface WatchedRequest {
  number: number;
  api: Api;
  body: Body;
  profile: Profile;
  /** In milliseconds since the epoch, where known. */
  at?: number;
}

export interface Prediction extends CacheOutcome {
  promptTokens: number;
  /** Absent for a request that goes on from none. */
  previous?: number;
  cacheBreak?: CacheBreak;
  fold?: SeenFold;
}

export interface Watcher {
  /** Bills a request by its provider's cache rules, and explains what it lost. */
  send(request: WatchedRequest): Prediction;
  /** Takes the reply to a request, which may turn out to be a summary. */
  answered(number: number, reply: { text: string; tokens: number }): void;
  /** How a request differs from the one that it goes on from. It is not billed or remembered. */
  compare(request: WatchedRequest): (Divergence & { previous: number }) | undefined;
}

function promptOf({ api, body, profile }: WatchedRequest): Prompt {
  return render(blocksOf(api, body).map(countBlock), body, { ...profile, api });
}

/** A message for each block of the conversation. Unlike a conversion of the body, this takes images and files too. */
function messagesOf(blocks: readonly Counted[]): Message[] {
  return blocks.flatMap(({ head, kind, text, hidden = "", callId: id = "" }): Message[] => {
    const content = text + hidden;
    if (kind === "tool-result") return [{ role: "tool", toolCallId: id, content }];
    if (kind === "tool-call") return [{ role: "assistant", content: [{ type: kind, id, name: "", arguments: text }] }];
    if (kind === "assistant") return [assistant(content)];
    return !head && (kind === "user" || kind === "system") ? [{ role: kind, content }] : [];
  });
}

/**
 * The summary requests of a fold that made room. A smaller fold is left to be reported as a cache break, because
 * pruning a little and often costs more than it saves.
 */
function summariesOfFold(
  previous: RememberedRequest,
  since: readonly RememberedRequest[],
  now: RememberedRequest,
): RememberedRequest[] | undefined {
  const size = ({ blocks }: Billed): number => tokensOf(blocks.filter(({ head }) => !head));
  const fold = size(now) <= size(previous) * MOST_KEPT ? findFold(previous, now.messages, { since }) : undefined;
  return fold?.mayBeRewind ? undefined : fold?.summaries;
}

function detailOf({ cause, also }: CacheLoss, prompt: Prompt, previous: Billed, now: Billed, profile: Profile): string {
  const seconds = (time: number): number => Math.round((time - previous.at) / 1000);
  if (cause === "expired")
    return `The pause was ${seconds(now.at)} s, and the entry lasts ${seconds(previous.outcome.stored.until)} s.`;
  if (prompt.blocks.some((block) => isTurnScoped(block, profile)))
    return "This model never caches top-level instructions: send them as a developer message.";
  if (cause !== "below-minimum" && also !== "below-minimum") return "";
  const interval = profile.cacheRules === "openai-intervals" ? profile.cacheIntervalTokens : 0;
  return `This model caches no prefix under ${Math.max(profile.cacheMinTokens, interval)} tokens.`;
}

/** Follows the requests of any number of interleaved conversations, starting from an empty cache. */
export function createWatcher(): Watcher {
  const caches = new Map<string, PromptCache>();
  let earlier: RememberedRequest[] = [];
  let clock = 0;

  return {
    compare(request) {
      const { blocks } = promptOf(request);
      const previous = findPredecessor(earlier, blocks);
      const divergence = previous && findDivergence(previous.blocks, blocks);
      return divergence && { ...divergence, previous: previous.number };
    },

    answered(number, { text, tokens }) {
      const request = earlier.find((other) => other.number === number);
      if (request)
        Object.assign(request, { reply: text, costUsd: sumKnown([request.costUsd, tokens * request.outputRate]) });
    },

    send(request) {
      const { number, profile, body } = request;
      const prompt = promptOf(request);
      const cache = caches.get(body.model) ?? createCache(profile);
      caches.set(body.model, cache);
      clock = Math.max(clock, request.at ?? clock);
      const outcome = cache.send({ ...prompt, at: clock });
      const { prices } = profile;
      const rates = prices && ratesFor(prices, prompt.tokens, request.at);
      const costUsd =
        prices && costOf(prices, { ...outcome, output: 0 }, { at: request.at, longWrite: outcome.longWrite });
      const { blocks } = prompt;
      const now = {
        number,
        blocks,
        messages: messagesOf(blocks),
        outcome,
        at: clock,
        costUsd,
        outputRate: rates?.output ?? 0,
      };

      const previous = findPredecessor(earlier, now.blocks);
      const extended =
        previous && previous.blocks.length <= now.blocks.length && !findDivergence(previous.blocks, now.blocks);
      const since = earlier.filter((other) => previous && other.number > previous.number);
      const summaries = previous && summariesOfFold(previous, since, now);
      // The next fold's summary request is much like this one's, and does not go on from it.
      const done = new Set([...(extended ? [previous] : []), ...(summaries ?? [])]);
      earlier = [...earlier.filter((other) => !done.has(other)), now].slice(-REMEMBERED);

      const rewriteTokens = prompt.tokens - outcome.cacheRead;
      const fold = summaries && {
        tokensBefore: tokensOf(previous.blocks),
        tokensAfter: prompt.tokens,
        summaryRequests: summaries.map((summary) => summary.number),
        summaryUsd: rates && sumKnown(summaries.map((summary) => summary.costUsd)),
        rewriteTokens,
        rewriteUsd: rates && costOverRead(rewriteTokens, outcome, rates),
      };
      const prediction = { ...outcome, promptTokens: prompt.tokens, previous: previous?.number, ...(fold && { fold }) };
      const loss = previous && findLoss(previous, now, profile);
      if (!loss) return prediction;
      const lostUsd = rates && costOverRead(loss.lostTokens, outcome, rates);
      const detail = detailOf(loss, prompt, previous, now, profile);
      const cause = fold && loss.cause === "history-rewritten" ? "fold" : loss.cause;
      const cacheBreak: CacheBreak = {
        request: number,
        previous: previous.number,
        ...loss,
        cause,
        lostUsd,
        ...(detail && { detail }),
      };
      return { ...prediction, cacheBreak };
    },
  };
}

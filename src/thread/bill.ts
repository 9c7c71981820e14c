import { z } from "zod";
import { createCache, type PromptCache } from "../cache/cache.js";
import type { Message } from "../conversation/message.js";
import { countMessage } from "../conversation/tokens.js";
import type { ModelRequest } from "../models/model.js";
import { costOf, costOverRead, ratesFor, sumKnown, totalOf } from "../models/prices.js";
import type { Profile } from "../models/profile.js";
import { scaleUsage } from "../models/scale-input.js";
import type { Spend } from "../models/spend.js";
import { missTokens, promptTokens, type Usage } from "../models/usage.js";
import { type CacheMarkers, markedMessages } from "./markers.js";
import { canGoOn, type RenderedPrompt, renderAfter } from "./prompts.js";
import { type Turn, withQuestion } from "./turn.js";

export const conversationBillSchema = z.object({
  /** The agent's requests: one for each of its messages. */
  turns: z.number(),
  /** What the turns would cost on the provider's cache. They are priced, not sent. */
  computedUsd: z.number().nullable(),
  /** The calls that the compactor really made. */
  summariserUsd: z.number().nullable(),
  /** What the reader spent on fetching stored facts after the last fold, if it fetched any. */
  recoveryUsd: z.number().nullable().optional(),
  totalUsd: z.number().nullable(),
  /** All input and output, cached or not: the measure for a model without prices. */
  tokens: z.number(),
  largestPrompt: z.number(),
  /** The first turn whose prompt passes the window. From there on, the conversation could not have been held. */
  overWindow: z.object({ turn: z.number(), generation: z.number(), tokens: z.number(), window: z.number() }).nullable(),
  /** Where the turns carry cache markers: a name that `cacheMarkers` takes, `custom`, or `own` for a whole agent's. */
  markers: z.string().optional(),
});
/** What one whole conversation costs: every turn at its context size and cache state, plus the folds. */
export type ConversationBill = z.infer<typeof conversationBillSchema>;

/** The bill of two conversations together. */
export function addBills(one: ConversationBill, other: ConversationBill): ConversationBill {
  const recoveries = [one.recoveryUsd, other.recoveryUsd].filter((usd) => usd !== undefined);
  return {
    turns: one.turns + other.turns,
    computedUsd: sumKnown([one.computedUsd, other.computedUsd]),
    summariserUsd: sumKnown([one.summariserUsd, other.summariserUsd]),
    ...(recoveries.length > 0 && { recoveryUsd: sumKnown(recoveries) }),
    totalUsd: sumKnown([one.totalUsd, other.totalUsd]),
    tokens: one.tokens + other.tokens,
    largestPrompt: Math.max(one.largestPrompt, other.largestPrompt),
    overWindow: one.overWindow ?? other.overWindow,
    markers: one.markers,
  };
}

export interface BillingTerms {
  profile: Profile;
  markers: CacheMarkers;
  /** The provider's tokens for each o200k token. */
  tokenScale: number;
  window: number;
}

/** What a turn cannot read from the cache, and what that costs over reading it. */
export interface Rewrite {
  rewriteTokens: number;
  rewriteUsd: number | null;
}

/** Stands for the user's next message, whose text no cached prefix depends on. */
const NEXT_MESSAGE = "Go on.";

/** Bills a conversation turn by turn on the simulator's cache. No time passes between turns, so no entry expires. */
export class BillMeter {
  readonly bill: ConversationBill;
  readonly #terms: BillingTerms;
  readonly #cache: PromptCache;
  #lastSent: RenderedPrompt | undefined;

  constructor(terms: BillingTerms) {
    const { profile, markers } = terms;
    const nothing = profile.prices ? 0 : null;
    this.#terms = terms;
    this.#cache = createCache(profile);
    this.bill = {
      ...{ turns: 0, computedUsd: nothing, summariserUsd: 0, totalUsd: nothing },
      ...{ tokens: 0, largestPrompt: 0, overWindow: null },
      markers: typeof markers === "string" ? markers : "custom",
    };
  }

  /** Bills the request that `reply` answers. */
  addTurn(turn: Turn, reply: Message, generation: number): void {
    const { bill } = this;
    const { profile, window, tokenScale } = this.#terms;
    const usage = {
      ...this.#usageOf(this.#requestOf(turn), "send"),
      output: Math.round(countMessage(reply) * tokenScale),
    };
    const tokens = promptTokens(usage);
    bill.turns += 1;
    bill.tokens += totalOf(usage);
    bill.largestPrompt = Math.max(bill.largestPrompt, tokens);
    if (tokens > window) bill.overWindow ??= { turn: bill.turns, generation, tokens, window };
    if (turn.markers) bill.markers = "own";
    this.#charge(profile.prices && costOf(profile.prices, usage));
  }

  /** The calls of one run of the compactor, whatever came of it. */
  addCalls({ costUsd, usage }: Spend): void {
    this.bill.tokens += totalOf(usage);
    this.#charge(0, costUsd);
  }

  /**
   * A summariser's calls found `warming` in the cache because it was sent for them. Whatever of it the turns had not
   * cached, they would have paid for themselves.
   */
  addWarmedCalls(warming: ModelRequest, calls: readonly ModelRequest[]): void {
    const usage = this.#usageOf(warming, "send");
    this.#charge(this.#overRead(missTokens(usage), usage));
    for (const request of calls) this.#usageOf(request, "send");
  }

  /** What a change of the context or of its options makes the next turn write again. It bills nothing. */
  rewriteOf(before: Turn, after: Turn | undefined): Rewrite {
    if (!after) return { rewriteTokens: 0, rewriteUsd: this.#terms.profile.prices && 0 };
    const next = (turn: Turn): Usage => this.#usageOf(this.#requestOf(withQuestion(turn, NEXT_MESSAGE)), "preview");
    const usage = next(after);
    const question = countMessage({ role: "user", content: NEXT_MESSAGE }) * this.#terms.tokenScale;
    const rewriteTokens = next(before).cacheRead > 0 ? Math.max(0, Math.round(missTokens(usage) - question)) : 0;
    return { rewriteTokens, rewriteUsd: this.#overRead(rewriteTokens, usage) };
  }

  #requestOf({ messages, tools, options, markers = this.#terms.markers }: Turn): ModelRequest {
    return { ...options, messages, tools, cacheAfter: markedMessages(markers, messages), maxOutputTokens: 1 };
  }

  #usageOf(request: ModelRequest, action: keyof PromptCache): Usage {
    const { profile, tokenScale } = this.#terms;
    const prompt = renderAfter(this.#lastSent, request, profile);
    if (action === "send" && canGoOn(request)) this.#lastSent = prompt;
    return scaleUsage({ ...this.#cache[action]({ ...prompt, at: 0 }), output: 0 }, tokenScale);
  }

  #overRead(tokens: number, usage: Usage): number | null {
    const { prices } = this.#terms.profile;
    return prices && costOverRead(tokens, usage, ratesFor(prices, promptTokens(usage)));
  }

  #charge(computedUsd: number | null, summariserUsd: number | null = 0): void {
    const { bill } = this;
    bill.computedUsd = sumKnown([bill.computedUsd, computedUsd]);
    bill.summariserUsd = sumKnown([bill.summariserUsd, summariserUsd]);
    bill.totalUsd = sumKnown([bill.computedUsd, bill.summariserUsd]);
  }
}

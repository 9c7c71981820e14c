import { z } from "zod";
import type { Message, ToolSpec } from "../conversation/message.js";
import { countTokens } from "../conversation/tokens.js";
import { costOf, sumKnown } from "../models/prices.js";
import type { Profile } from "../models/profile.js";
import type { Spend } from "../models/spend.js";
import { promptTokens } from "../models/usage.js";

export const conversationBillSchema = z.object({
  /** The agent's requests: one for each of its messages. */
  turns: z.number(),
  /** What the turns would cost, with the cache rewrites after the folds. They are priced, not sent. */
  computedUsd: z.number().nullable(),
  /** The calls that the compactor really made. */
  summariserUsd: z.number().nullable(),
  totalUsd: z.number().nullable(),
  /** All input and output, cached or not: the measure for a model without prices. */
  tokens: z.number(),
  largestPrompt: z.number(),
  /** The first turn whose prompt passes the window. From there on, the conversation could not have been held. */
  overWindow: z.object({ turn: z.number(), generation: z.number(), tokens: z.number(), window: z.number() }).nullable(),
});
/** What one whole conversation costs: every turn at its context size and cache state, plus the folds. */
export type ConversationBill = z.infer<typeof conversationBillSchema>;

interface BilledShare {
  profile: Profile;
  prompt: readonly Message[];
  tools: readonly ToolSpec[];
  tokenScale: number;
  window: number;
}

/** Follows a conversation turn by turn, on a cache that is always warm. */
export class TurnMeter {
  readonly #billed: BilledShare;
  readonly #toolTokens: number;
  #context: number;
  #cached = 0;
  readonly bill: ConversationBill;

  constructor(billed: BilledShare) {
    const { profile, prompt, tools, tokenScale } = billed;
    const nothing = profile.prices ? 0 : null;
    this.#billed = billed;
    this.#toolTokens = countTokens([], tools) * tokenScale;
    this.#context = countTokens(prompt, tools) * tokenScale;
    this.bill = {
      turns: 0,
      computedUsd: nothing,
      summariserUsd: 0,
      totalUsd: nothing,
      tokens: 0,
      largestPrompt: 0,
      overWindow: null,
    };
  }

  #charge(computedUsd: number | null, summariserUsd: number | null = 0): void {
    const { bill } = this;
    bill.computedUsd = sumKnown([bill.computedUsd, computedUsd]);
    bill.summariserUsd = sumKnown([bill.summariserUsd, summariserUsd]);
    bill.totalUsd = sumKnown([bill.computedUsd, bill.summariserUsd]);
  }

  #send(generation: number, output: number): void {
    const { bill } = this;
    const { profile, window } = this.#billed;
    const tokens = Math.round(this.#context);
    bill.turns += 1;
    bill.tokens += tokens + Math.round(output);
    bill.largestPrompt = Math.max(bill.largestPrompt, tokens);
    if (tokens > window) bill.overWindow ??= { turn: bill.turns, generation, tokens, window };
    const cacheRead = this.#cached >= profile.cacheMinTokens ? this.#cached : 0;
    const cacheWrite = tokens >= profile.cacheMinTokens ? tokens - cacheRead : 0;
    const usage = { uncachedInput: tokens - cacheRead - cacheWrite, cacheRead, cacheWrite, output };
    this.#charge(profile.prices && costOf(profile.prices, usage));
    this.#cached = tokens;
  }

  append(messages: readonly Message[], generation: number): void {
    for (const message of messages) {
      const tokens = countTokens([message]) * this.#billed.tokenScale;
      if (message.role === "assistant") this.#send(generation, tokens);
      this.#context += tokens;
    }
  }

  /** Sets the size of the next prompt, tools included, where a whole agent has shown it. */
  resize(tokens: number): void {
    this.#context = tokens;
    this.#cached = Math.min(this.#cached, tokens);
  }

  /** The calls of one run of the compactor, whatever came of it. */
  addCalls({ costUsd, usage }: Spend): void {
    this.bill.tokens += promptTokens(usage) + usage.output;
    this.#charge(0, costUsd);
  }

  /** A rewrite is priced as what it costs over a read, so the next turn reads the whole of the new context. */
  addFold({ tokensAfter, rewriteUsd }: { tokensAfter: number; rewriteUsd: number | null }): void {
    this.#context = tokensAfter + this.#toolTokens;
    this.#cached = Math.round(this.#context);
    this.#charge(rewriteUsd);
  }
}

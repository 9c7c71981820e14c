import type { Rates } from "../../models/prices.js";
import { isResult, type ReplayBlock, resized } from "./blocks.js";
import { type RereadCharge, requestsPerToken } from "./forgetting.js";

/**
 * Feeds re-reads into a replay, where they grow the context and so bring the next compaction forward. The logged turns
 * already hold what followed the log's own compactions, so that much is taken out for each one that a plan drops.
 */
export class Rereading {
  /** The requests that only fetch or work something out again, which are billed beside the turns. */
  requestsUsd = 0;
  /** The part of the turns' bill that went on writing and carrying the re-read tokens. */
  tokensUsd = 0;
  /** Tokens still to be added to the coming results, or taken out of them. */
  private owed = 0;
  private unbilled = 0;
  private unwritten = 0;
  private carried = 0;
  private readonly requestsPerToken: number;

  constructor(charge: RereadCharge) {
    this.requestsPerToken = requestsPerToken(charge);
  }

  add(tokens: number): void {
    this.owed += tokens;
    this.unbilled += tokens;
  }

  /** What a summary leaves out has to be worked out again, so a shorter one saves no output. */
  rework(tokens: number, rates: Rates): void {
    this.requestsUsd += Math.max(0, tokens) * rates.output;
  }

  /** A compaction takes what was re-read before it. */
  compacted(): void {
    this.carried = 0;
  }

  /** A new message, with what is owed if it is a tool's result. */
  settle(block: ReplayBlock): ReplayBlock {
    if (Math.abs(this.owed) < 1 || !isResult(block)) return block;
    const change = Math.max(Math.round(this.owed), -block.tokens);
    this.owed -= change;
    this.unwritten += change;
    return resized(block, block.tokens + change);
  }

  /** A request that fetches is taken to cost what this turn would with a full cache hit. */
  bill(rates: Rates, usdPerRequest: number): void {
    this.requestsUsd += this.unbilled * this.requestsPerToken * usdPerRequest;
    this.tokensUsd += this.unwritten * rates.cacheWrite + this.carried * rates.cacheRead;
    this.carried += this.unwritten;
    this.unbilled = 0;
    this.unwritten = 0;
  }
}

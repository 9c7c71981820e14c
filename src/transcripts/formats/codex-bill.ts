import { z } from "zod";
import { isObject, type Json, type JsonObject } from "../../conversation/message.js";
import { totalOf } from "../../models/prices.js";
import { addUsage, fromInclusiveInput, NO_USAGE, promptTokens, type Usage, usageBeyond } from "../../models/usage.js";
import { hashOf } from "../id-index.js";
import type { Request } from "../log.js";
import { type Reading, timeOf, tokensSchema } from "../reading.js";
import { checkTotal, usageParser } from "../usage-fields.js";

const parseCount = usageParser(
  z.object({
    input_tokens: tokensSchema,
    cached_input_tokens: tokensSchema,
    cache_write_input_tokens: tokensSchema,
    output_tokens: tokensSchema,
    total_tokens: tokensSchema,
  }),
  ["reasoning_output_tokens"],
);

function sameSize(a: Usage, b: Usage): boolean {
  return promptTokens(a) === promptTokens(b) && a.output === b.output;
}

/**
 * Codex writes usage in two ways: as a running total with the last response's figures, and in newer versions also as a
 * record for each response, which alone shows a compaction's. Each response is billed by whichever comes first.
 */
export class CodexBill {
  readonly requests: Request[] = [];
  sessionId = "";
  /** The latest id that the provider made up. A copy of the session keeps it, where it changes the session's id. */
  providerId: string | undefined;
  model = "unknown";
  tiers: readonly string[] | undefined;
  /** The searches of the response that is being read. */
  searches = 0;
  /** A child's total starts from its parent's, whether or not it copied the lines. */
  inheritsTotal = false;
  private total: Usage | undefined;
  /** The responses that had a record since the total last moved. */
  private recorded: Usage[] = [];
  /** The last response, if it has had no record. */
  private counted: Usage | undefined;
  private readonly responseIds = new Set<number>();

  constructor(private readonly reading: Reading) {}

  get hasUsage(): boolean {
    return this.total !== undefined || this.responseIds.size > 0;
  }

  /** Takes a `token_count` event, and gives the request if it shows a new one. */
  count(info: Json | undefined, time: unknown, replayed: boolean): Request | undefined {
    if (!isObject(info)) return undefined;
    const [before, total] = [this.total, this.usage(info.total_token_usage)];
    // Events repeat, and only one that moves the total is a new response.
    if (before && sameSize(before, total)) return undefined;
    const last = this.usage(info.last_token_usage, true);
    const recorded = this.recorded;
    this.total = total;
    this.recorded = [];
    if (promptTokens(last) === 0) return undefined;
    const isNew = !recorded.some((usage) => sameSize(usage, last));
    const id = `${this.providerId ?? this.sessionId} ${promptTokens(total)} ${total.cacheRead} ${total.output}`;
    if (!replayed) {
      const shown = recorded.reduce(addUsage, isNew ? last : NO_USAGE);
      if (!this.inheritsTotal && !sameSize(total, last)) this.reconcile(before, total, shown, { id, last, time });
      this.inheritsTotal = false;
    }
    this.counted = isNew ? last : undefined;
    return isNew ? this.bill(last, id, time, replayed) : undefined;
  }

  /** Takes a `token_usage_record`, likewise. */
  record({ response_id: id, usage: logged }: JsonObject, time: unknown, replayed: boolean): Request | undefined {
    const usage = this.usage(logged, true);
    const key = `${id ?? this.sessionId} ${promptTokens(usage)} ${usage.output}`;
    if (promptTokens(usage) === 0 || this.responseIds.has(hashOf(key))) return undefined;
    this.responseIds.add(hashOf(key));
    const isNew = !this.counted || !sameSize(this.counted, usage);
    this.counted = undefined;
    if (!isNew) return undefined;
    this.recorded.push(usage);
    return this.bill(usage, key, time, replayed);
  }

  /** The running total leaves out a compaction that the provider ran. */
  exclude({ usage }: Request): void {
    this.recorded = this.recorded.filter((recorded) => recorded !== usage);
  }

  private reconcile(
    before: Usage | undefined,
    total: Usage,
    shown: Usage,
    { id, last, time }: { id: string; last: Usage; time: unknown },
  ): void {
    const missing = usageBeyond(total, addUsage(before ?? NO_USAGE, shown));
    if (promptTokens(total) <= promptTokens(before ?? NO_USAGE) + promptTokens(shown)) {
      if (before && promptTokens(total) < promptTokens(before) + promptTokens(last)) {
        this.reading.doubt("total_token_usage rises by less than last_token_usage, which is what is billed");
      }
    } else if (before) {
      this.reading.doubt("total_token_usage rises by more than the responses shown, and the difference is billed");
      const request = this.request(missing, `${id} missing`, time);
      this.requests.push({ ...request, prompt: promptTokens(last) });
    } else {
      const detail = `${totalOf(missing)} tokens`;
      this.reading.doubt("total_token_usage starts with calls that are not in this file, and are not billed", detail);
    }
  }

  private request(usage: Usage, id: string, time: unknown): Request {
    return { model: this.model, at: timeOf(time), usage, tiers: this.tiers, key: hashOf(id) };
  }

  private bill(usage: Usage, id: string, time: unknown, replayed: boolean): Request {
    const request = this.request(usage, id, time);
    if (this.searches > 0) request.searches = this.searches;
    this.searches = 0;
    if (replayed) request.billedElsewhere = request;
    else this.requests.push(request);
    return request;
  }

  private usage(logged: Json | undefined, ofResponse = false): Usage {
    const count = parseCount(logged, this.reading);
    const [input, read] = [count.input_tokens ?? 0, count.cached_input_tokens ?? 0];
    const usage = fromInclusiveInput(input, read, count.cache_write_input_tokens ?? 0, count.output_tokens ?? 0);
    if (ofResponse && input > 0) {
      if (promptTokens(usage) > input) this.reading.doubt("more tokens are cached than input_tokens holds");
      checkTotal(this.reading, "total_tokens", count.total_tokens, input + usage.output);
    }
    return usage;
  }
}

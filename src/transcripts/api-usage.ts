import {
  type ApiUsage,
  apiUsageSchema,
  type BilledPass,
  countsPrompt,
  readPasses,
  reportedCost,
} from "../models/api-usage.js";
import { totalOf } from "../models/prices.js";
import { promptTokens } from "../models/usage.js";
import { hashOf } from "./id-index.js";
import type { LoggedTurn, Request } from "./log.js";
import type { Reading } from "./reading.js";
import { checkTotal, usageParser } from "./usage-fields.js";

/** They repeat or break down a figure that is billed, or cost nothing. */
const HARMLESS = [
  ...["output_tokens_details", "completion_tokens_details", "reasoning_tokens", "reasoning_output_tokens"],
  ...["prompt_cache_miss_tokens", "text_tokens", "image_tokens", "ttl_30m_tokens", "cost", "cost_details"],
  ...["web_fetch_requests", "tool_search_requests", "queue_time", "prompt_time", "completion_time", "total_time"],
];
const parseUsage = usageParser(apiUsageSchema, HARMLESS);

/** The iterations that are the conversation's own turn, as against an advisor's or a summariser's. */
const OWN_TURN = new Set([undefined, "message", "fallback_message"]);
const OTHER_ITERATIONS = new Set([...OWN_TURN, "advisor_message", "compaction"]);
/** A provider's ids are longer. A shorter one comes from a gateway or a redaction, and may recur. */
export const SHORTEST_UNIQUE_ID = 20;

/** All that one response was billed for. */
export interface BilledReply extends Pick<LoggedTurn, "request" | "firstPass"> {
  requests: Request[];
  /** Whether the provider summarised the context on the way. */
  compacted: boolean;
}

function checkSums(logged: ApiUsage, passes: readonly BilledPass[], reading: Reading): void {
  const { cache_creation: split, iterations, prompt_tokens: prompt } = logged;
  if (split?.ephemeral_5m_input_tokens != null && !iterations?.length) {
    const parts = split.ephemeral_5m_input_tokens + (split.ephemeral_1h_input_tokens ?? 0);
    if (parts > 0 && parts !== logged.cache_creation_input_tokens) {
      reading.doubt("cache_creation does not add up to cache_creation_input_tokens, which is what is billed");
    }
  }
  const [first] = passes as [BilledPass];
  if (!iterations?.length) {
    if (prompt != null && first.usage.cacheRead > prompt) reading.doubt("more tokens are cached than the prompt has");
    if (first.usage.output > 0 && !countsPrompt(logged)) {
      reading.doubt("a usage has neither prompt_tokens nor input_tokens, so its uncached input is not billed");
    }
    checkTotal(reading, "total_tokens", logged.total_tokens, totalOf(first.usage));
    if (first.usage.output > (logged.completion_tokens ?? logged.output_tokens ?? 0)) {
      reading.doubt("total_tokens is more than its parts. The rest is taken for reasoning, and billed as output");
    }
    return;
  }
  const billed = passes.reduce((sum, { usage }) => sum + totalOf(usage), 0);
  const [top] = readPasses({ ...logged, iterations: null }) as [BilledPass];
  if (totalOf(top.usage) > billed) checkTotal(reading, "the usage around `iterations`", totalOf(top.usage), billed);
  passes.forEach(({ type, usage }, index) => {
    if (!OTHER_ITERATIONS.has(type))
      reading.doubt(`iterations of the unknown type "${type}" are billed like any other`);
    if (usage.output === 0 && passes[index + 1]?.type === "fallback_message") {
      reading.doubt("an attempt in `iterations` was declined before any output. It is billed here, but may be free");
    }
  });
}

/** Iterations that do not split their writes by lifetime take the split of the usage around them. */
function inheritLongWrites(logged: ApiUsage, passes: readonly BilledPass[]): void {
  if (!logged.iterations?.length || logged.iterations.some((counts) => counts.cache_creation)) return;
  let left = logged.cache_creation?.ephemeral_1h_input_tokens ?? 0;
  for (const pass of passes.filter(({ type }) => OWN_TURN.has(type))) {
    pass.longWrite = Math.min(left, pass.usage.cacheWrite);
    left -= pass.longWrite;
  }
}

/**
 * Reads the `usage` of a Messages, Chat Completions or Responses reply. `id` tells the reply from all others, together
 * with the size of its prompt, unless the log may show the usage while it still `grows`.
 */
export function billReply(
  reading: Reading,
  usage: unknown,
  { model, at, id, grows }: { model: string | null | undefined; at: number | undefined; id?: string; grows?: boolean },
): BilledReply {
  const reply: BilledReply = { requests: [], request: undefined, firstPass: undefined, compacted: false };
  if (usage == null) return reply;
  const logged = parseUsage(usage, reading);
  const passes = readPasses(logged);
  checkSums(logged, passes, reading);
  inheritLongWrites(logged, passes);
  const cost = reportedCost(logged);
  for (const [index, { usage, longWrite, cacheReported, tiers, searches, type, model: named }] of passes.entries()) {
    if (totalOf(usage) === 0 && !searches) continue;
    const size = grows && id && id.length >= SHORTEST_UNIQUE_ID ? "" : `${promptTokens(usage)} ${usage.cacheRead}`;
    const request: Request = {
      model: reading.model(named ?? model),
      at,
      usage,
      cacheUnreported: !cacheReported,
      key: id === undefined ? undefined : hashOf(`${id} ${index} ${size}`),
    };
    if (cost !== undefined) request.cost = reply.requests.length > 0 ? 0 : cost;
    if (longWrite) request.longWrite = longWrite;
    if (tiers) request.tiers = tiers;
    if (searches) request.searches = searches;
    reply.requests.push(request);
    reply.compacted ||= type === "compaction";
    if (!OWN_TURN.has(type)) continue;
    reply.firstPass ??= reply.request;
    reply.request = request;
  }
  return reply;
}

export function attachReply(turn: LoggedTurn, { request, firstPass, compacted }: BilledReply): void {
  turn.request = request;
  if (firstPass) turn.firstPass = firstPass;
  if (compacted) turn.change = "compaction";
}

import type { JsonObject } from "../conversation/message.js";
import { countText, OPAQUE_CHARS_PER_TOKEN } from "../conversation/tokens.js";
import { NO_USAGE } from "../models/usage.js";
import type { ServedReply } from "../wire/format.js";
import { messagesUsage } from "../wire/messages-reply.js";
import { responsesOutput, responsesUsage } from "../wire/responses-reply.js";
import { type Composition, digestText, summaryTokens } from "./compose.js";
import { longThinkingTokens } from "./long-thinking.js";
import type { Arrival } from "./refusal.js";
import type { Binding } from "./signatures.js";

/** OpenAI's endpoint takes no output budget, so its summary is given the size of the built-in compactors'. */
const OPAQUE_SUMMARY_TOKENS = 2000;

function summary(block: JsonObject, arrival: Arrival, written: number): Composition {
  const reasoningTokens = longThinkingTokens(arrival);
  const content = [{ type: "opaque" as const, provider: { api: arrival.api, block } }];
  return { content, stop: "end", tokens: written + reasoningTokens, reasoningTokens };
}

/** The provider's own summary: signed text from Anthropic, an opaque item from OpenAI. */
export function composeSummary(arrival: Arrival, binding: Binding, id: string): Composition {
  if (arrival.api === "messages") {
    const content = digestText(binding.prefix, summaryTokens(arrival));
    const block = { type: "compaction", content, signature: binding.signSummary(content) };
    const whole = summary(block, arrival, countText(content));
    const budget = arrival.request.maxOutputTokens;
    // Anthropic returns nothing of a summary that was cut off.
    if (whole.reasoningTokens === 0 || whole.tokens <= budget) return whole;
    return { content: [], stop: "length", tokens: budget, reasoningTokens: Math.min(whole.reasoningTokens, budget) };
  }
  const encrypted_content = `simulated${binding.prefix}`.padEnd(OPAQUE_SUMMARY_TOKENS * OPAQUE_CHARS_PER_TOKEN, "A");
  return summary({ id: `cmp_${id}`, type: "compaction", encrypted_content }, arrival, OPAQUE_SUMMARY_TOKENS);
}

/** Anthropic bills a compaction pass under `iterations`, and leaves it out of the totals. */
export function compactionFields(reply: ServedReply): JsonObject {
  const iterations = [{ type: "compaction", ...messagesUsage(reply) }];
  return {
    ...(reply.stop === "end" && { stop_reason: "compaction" }),
    usage: { ...messagesUsage({ ...reply, usage: NO_USAGE, longWrite: 0 }), iterations },
  };
}

/** OpenAI's answer: the user's messages, then the summary. */
export function compactedResponse({ body }: Arrival, reply: ServedReply, id: string, at: number): Response {
  const asked = body.messages
    .filter((item) => item.role === "user")
    .map(({ content = "" }) => ({
      type: "message",
      role: "user",
      content: typeof content === "string" ? [{ type: "input_text", text: content }] : content,
    }));
  return Response.json({
    id: `resp_${id}`,
    object: "response.compaction",
    created_at: Math.floor(at / 1000),
    output: [...asked, ...responsesOutput(reply.message, id)],
    usage: responsesUsage(reply),
  });
}

import { partsOf } from "../conversation/message.js";
import type { Profile } from "../models/profile.js";
import { type Compactor, named } from "./compactor.js";
import { dropInvalidatedReasoning } from "./reasoning.js";
import { type SummariserOptions, sizesFor } from "./sizes.js";
import { roomUnder, splitTail } from "./tail.js";

/** Anthropic's own default. */
const TOOL_RESULTS_KEPT = 3;

export function hasNativeCompaction({ nativeCompaction, api }: Profile): boolean {
  return nativeCompaction && api !== "chat";
}

export function hasToolClearing({ dialect, api }: Profile): boolean {
  return dialect === "anthropic" && api === "messages";
}

/** The provider's own summary of all but the tail: Anthropic's on-demand compaction, or OpenAI's compact endpoint. */
export function nativeCompaction(options: SummariserOptions = {}): Compactor {
  return named("native", async (input) => {
    const { messages, model, tools, target, signal } = input;
    if (!model.compact) throw new Error(`${model.id} has no compaction of its own.`);
    const sizes = sizesFor(input, options);
    const { prompt, head, tail } = splitTail(messages, {
      ...sizes,
      limit: roomUnder(target, messages) - sizes.summaryTokens,
    });
    // Neither provider summarises a lone message, such as its own last summary.
    if (head.length < 2) return undefined;
    const sent = [...prompt, ...head];
    const request = { ...input.options, messages: sent, tools, maxOutputTokens: sizes.summaryTokens };
    const reply = await model.compact({ ...request, cacheAfter: [sent.length - 1], purpose: "summary", signal });
    const block = reply.messages.flatMap(partsOf).find((part) => part.type === "opaque");
    if (reply.stop !== "end" || !block || block.provider.block.content === null) {
      throw new Error(`The provider returned no summary (stop reason: ${reply.stop}).`);
    }
    const summary = reply.messages.filter((message) => message.role !== "system");
    return dropInvalidatedReasoning(messages, [...prompt, ...summary, ...tail], model.profile);
  });
}

/** Anthropic's server-side clearing of old tool results. The messages stay whole, and later requests ask for it. */
export function toolClearing(): Compactor {
  return named("tool-clearing", ({ messages, model, target }) => {
    if (!hasToolClearing(model.profile)) throw new Error(`${model.id} does not clear tool results itself.`);
    return { messages, options: { clearToolResults: { triggerTokens: target, keep: TOOL_RESULTS_KEPT } } };
  });
}

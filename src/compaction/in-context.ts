import { type Message, system, user } from "../conversation/message.js";
import { countTokens } from "../conversation/tokens.js";
import { isOverflow } from "../models/model-error.js";
import type { Profile, Shape } from "../models/profile.js";
import type { Compactor } from "./compactor.js";
import { rollingSummary } from "./sequential-rolling.js";
import type { SummariserOptions } from "./sizes.js";
import { requestSummary, summarising } from "./summariser.js";

export function supportsShape({ midSystem }: Profile, shape: Shape): boolean {
  return midSystem !== "nowhere" || shape.startsWith("user");
}

function instruction(text: string, shape: Shape, last: Message | undefined, { midSystem }: Profile): Message[] {
  if (shape.startsWith("user")) return [user(text)];
  const needsUserTurn = midSystem === "after-user" && last?.role === "assistant";
  return needsUserTurn ? [user("Go on."), system(text)] : [system(text)];
}

/**
 * Repeats the request that the next turn would send, with the instruction to summarise appended, so that the
 * provider reads the conversation from its cache. A context that no longer fits the window is summarised in slices.
 */
export function inContext(options: SummariserOptions & { shape?: Shape } = {}): Compactor {
  return summarising("in-context", options, async (job) => {
    const { model, tools, window, signal } = job.input;
    const { summaryTokens } = job.sizes;
    const { shape = model.profile.shape } = options;
    const context = job.input.messages;
    const asking = (text: string): Message[] => [
      ...context,
      ...instruction(text, shape, context.at(-1), model.profile),
    ];
    const prompt = job.wording.inContext(summaryTokens, job.keep);
    if (countTokens(asking(prompt), tools) + summaryTokens > window) return rollingSummary(job);
    try {
      return await requestSummary(job.wording, prompt, summaryTokens, (text) => {
        const messages = asking(text);
        return model.complete({
          ...job.input.options,
          ...(shape.endsWith("+none") && { toolChoice: "none" }),
          messages,
          tools,
          maxOutputTokens: summaryTokens,
          // A provider looks for earlier entries only back from a marker.
          cacheAfter: [messages.length - 1],
          purpose: "summary",
          signal,
        });
      });
    } catch (error) {
      if (isOverflow(error)) return rollingSummary(job);
      throw error;
    }
  });
}

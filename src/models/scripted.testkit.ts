import { assistant, textOf } from "../conversation/message.js";
import { countMessage, countTokens } from "../conversation/tokens.js";
import type { Model, ModelRequest, Reply } from "./model.js";
import { costOf } from "./prices.js";
import type { ProfileOverrides } from "./profile.js";
import { resolveProfile } from "./resolve.js";

type Scripted = string | Partial<Reply>;

/** A model whose replies come from `script`. It caches nothing unless the script gives `usage`. */
export function scriptedModel(
  script: (request: ModelRequest) => Scripted | Promise<Scripted>,
  overrides: ProfileOverrides = {},
): Model {
  const profile = { ...resolveProfile("local/scripted"), window: 1_000_000, ...overrides };
  return {
    id: "local/scripted",
    profile,
    evidence: "live",
    async complete(request) {
      const scripted = await script(request);
      const given = typeof scripted === "string" ? { text: scripted } : scripted;
      const message = given.message ?? assistant(given.text ?? "");
      const uncachedInput = countTokens(request.messages, request.tools);
      const usage = given.usage ?? { uncachedInput, cacheRead: 0, cacheWrite: 0, output: countMessage(message) };
      return {
        message,
        text: textOf(message),
        stop: message.content.some((part) => part.type === "tool-call") ? "tool-calls" : "end",
        usage,
        cacheReported: true,
        costUsd: profile.prices && costOf(profile.prices, usage),
        reasoningDropped: 0,
        startedAt: 0,
        durationMs: 0,
        ...given,
      };
    },
  };
}

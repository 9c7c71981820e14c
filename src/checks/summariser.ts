import { setImmediate } from "node:timers/promises";
import type { Part } from "../conversation/message.js";
import { countText, countTokens } from "../conversation/tokens.js";
import type { Model, ModelRequest, Reply, StopReason } from "../models/model.js";
import { ModelError } from "../models/model-error.js";
import { COMPATIBLE } from "../models/providers.js";
import { NO_USAGE } from "../models/usage.js";
import { factsIn } from "./markers.js";
import { words } from "./writer.js";

export const SUMMARY_SLOT = "{{summary}}";

export const FAILURES = {
  error: "answered 500",
  empty: "gave reasoning but no text",
  cut: "stopped in mid-sentence with stop reason `length`",
} as const;
export type Failure = keyof typeof FAILURES;

/** How the summariser departs from answering everything briefly. */
export interface Behaviour {
  /** Off in most checks, so that an overflow does not hide what else a compactor does. */
  enforcesWindow?: boolean;
  /** Replies are padded to this many tokens, as far as their budget allows. */
  padTo?: number;
  /** Calls count from 0, and `until` is the first that works again. */
  fails?: { how: Failure; from: number; until: number };
}

/** Well within the budget, so that a compactor that clips the reply by its own estimate cuts nothing. */
const PADDED_SHARE = 0.6;

/** Free of quotes and line breaks, so that it can stand inside a JSON template. */
function summaryOf({ messages, maxOutputTokens }: ModelRequest, padTo = 0): string {
  const facts = [...factsIn(messages)].sort().map((marker) => `${marker} ${marker}`);
  const text = `The user asked for changes to the billing service. Noted so far: ${facts.join(", ") || "nothing"}.`;
  const padding = Math.min(padTo, maxOutputTokens * PADDED_SHARE) - countText(text);
  return `${text} Work done: ${words(Math.max(20, padding))}.`;
}

function replyOf(promptTokens: number, part: Part & { text: string }, stop: StopReason): Reply {
  return {
    message: { role: "assistant", content: [part] },
    text: part.type === "text" ? part.text : "",
    stop,
    usage: { ...NO_USAGE, uncachedInput: promptTokens, output: countText(part.text) },
    cacheReported: false,
    costUsd: null,
    reasoningDropped: 0,
    startedAt: 0,
    durationMs: 0,
  };
}

/** A model that repeats every fact it is shown: what is lost with it is lost by the compactor's code. */
export function perfectSummariser(window: number, template: string, behaviour: Behaviour): Model {
  const { enforcesWindow, padTo, fails } = behaviour;
  let calls = 0;
  return {
    id: "sim/perfect-summariser",
    evidence: "simulated",
    profile: { ...COMPATIBLE, provider: "sim", name: "perfect-summariser", window, maxOutput: window },
    async complete(request) {
      const call = calls++;
      // Lets timers run, even under a compactor that retries in a tight loop.
      await setImmediate();
      const prompt = countTokens(request.messages, request.tools);
      if (enforcesWindow && prompt + request.maxOutputTokens > window) {
        const asked = `${prompt} in the prompt and ${request.maxOutputTokens} for the output`;
        throw new ModelError("overflow", `The maximum context length is ${window} tokens; the request has ${asked}.`);
      }
      const failure = fails && call >= fails.from && call < fails.until ? fails.how : undefined;
      if (failure === "error") throw new ModelError("unavailable", "500 The server had an error.");
      if (failure === "empty") return replyOf(prompt, { type: "reasoning", text: "Where to begin?" }, "end");
      if (failure === "cut") {
        const text = `${template.split(SUMMARY_SLOT)[0]}The user asked for changes, and so far ${words(40)}`;
        return replyOf(prompt, { type: "text", text }, "length");
      }
      return replyOf(
        prompt,
        { type: "text", text: template.replaceAll(SUMMARY_SLOT, summaryOf(request, padTo)) },
        "end",
      );
    },
  };
}

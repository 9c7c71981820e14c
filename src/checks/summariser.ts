import { setImmediate } from "node:timers/promises";
import { z } from "zod";
import { fullTextOf, type Message, type Part, textOf } from "../conversation/message.js";
import { countText, countTokens } from "../conversation/tokens.js";
import type { Call, Model, ModelRequest, Reply, StopReason } from "../models/model.js";
import { BrokenStream, ModelError } from "../models/model-error.js";
import { COMPATIBLE } from "../models/providers.js";
import { NO_USAGE } from "../models/usage.js";
import { ANY_OBJECT, sampleOf } from "../simulator/sample.js";
import { factsIn, readable } from "./markers.js";
import { words } from "./prose.js";

export const SUMMARY_SLOT = "{{summary}}";
/** The most that Anthropic's and OpenAI's largest models write in one reply. */
export const LARGEST_OUTPUT = 128_000;

export const FAILURES = {
  error: "answered 500",
  empty: "gave reasoning but no text",
  cut: "stopped in mid-sentence with stop reason `length`",
  refusal: "refused, with stop reason `refusal`",
  "tool-call": "wrote a remark and called one of the tools that it was offered",
  "stream-closed": "ended its stream in mid-sentence, with no stop reason",
  "stream-error": "sent an error event in the middle of its stream",
  "stream-dropped": "dropped the connection in the middle of its stream",
} as const;
export type Failure = keyof typeof FAILURES;

const STREAM_ENDINGS = ["closed", "error", "dropped"] as const;
const UNFINISHED = `So far ${words(40)}`;
const REFUSAL = "I cannot help with this conversation.";
const REMARK = "Let me look at one more file first.";
/** The texts of the replies that are no summary. */
export const BAD_REPLIES = [UNFINISHED, REFUSAL, REMARK];

export const behaviourSchema = z.object({
  /** Off in most checks, so that an overflow does not hide what else a compactor does. */
  enforcesWindow: z.boolean().optional(),
  /** Replies are padded to this many tokens, as far as their budget allows. */
  padTo: z.number().nonnegative().max(2_000_000).optional(),
  /** Calls count from 0, and `until`, if given, is the first that works again. */
  fails: z
    .object({ how: z.enum(Object.keys(FAILURES) as Failure[]), from: z.int(), until: z.int().optional() })
    .optional(),
});

/** How the summariser departs from answering everything briefly. */
export type SummariserBehaviour = z.infer<typeof behaviourSchema>;

/** Well within the budget, so that a compactor that clips the reply by its own estimate cuts nothing. */
const PADDED_SHARE = 0.6;
const WORDS_A_PARAGRAPH = 60;
export const OPENING = "The work so far concerns the billing service";
export const CLOSING = "That is all that was noted";

/** Whether a summary, or the start of one, stands in these messages. */
export function holdsSummary(messages: readonly Message[]): boolean {
  return messages.some((message) => readable(message).includes(OPENING));
}

/** Free of quotes, so that it can stand inside a JSON template. The facts come last, where a clip loses them. */
function summaryOf({ messages, maxOutputTokens }: ModelRequest, padTo: number, lineBreak: string): string {
  const facts = [...factsIn(messages)].sort().map((marker) => `${marker} ${marker}`);
  const ending = `Noted: ${facts.join(", ") || "nothing"}. ${CLOSING}.`;
  const padding = Math.max(20, Math.min(padTo, maxOutputTokens * PADDED_SHARE) - countText(OPENING + ending));
  const work = Array.from(
    { length: Math.ceil(padding / WORDS_A_PARAGRAPH) },
    (_, index) => `${words(Math.min(WORDS_A_PARAGRAPH, padding - index * WORDS_A_PARAGRAPH), index)}.`,
  );
  return [`${OPENING}.`, ...work, ending].join(lineBreak);
}

/** The summary as the request wants it. Without a template, it fills every string of a schema. */
function goodPart(request: ModelRequest, template: string, padTo = 0): Part {
  const { forcedTool, responseFormat, tools = [] } = request;
  const tool = forcedTool && (tools.find(({ name }) => name === forcedTool) ?? tools[0]);
  const schema = tool ? tool.parameters : responseFormat && (responseFormat.schema ?? ANY_OBJECT);
  const plain = template === SUMMARY_SLOT;
  const summary = summaryOf(request, padTo, plain && !schema ? "\n\n" : " ");
  const text =
    plain && schema ? JSON.stringify(sampleOf(schema, () => summary)) : template.replaceAll(SUMMARY_SLOT, summary);
  return tool ? { type: "tool-call", id: "call_summary", name: tool.name, arguments: text } : { type: "text", text };
}

/** Whether the model is free to call a tool in place of answering. */
function offersTools({ tools = [], toolChoice, forcedTool }: ModelRequest): boolean {
  return tools.length > 0 && toolChoice !== "none" && !forcedTool;
}

/** The failures that could be staged in these calls. Only an offered tool can be called, and only a stream break off. */
export function possibleFailures(calls: readonly Call[]): Failure[] {
  const canCall = calls.some(({ request }) => offersTools(request));
  const streams = calls.some(({ request }) => request.streamed);
  return (Object.keys(FAILURES) as Failure[]).filter((how) =>
    how === "tool-call" ? canCall : streams || !how.startsWith("stream-"),
  );
}

function replyOf(promptTokens: number, stop: StopReason, ...content: Part[]): Reply {
  const message = { role: "assistant" as const, content };
  return {
    message,
    text: textOf(message),
    stop,
    usage: { ...NO_USAGE, uncachedInput: promptTokens, output: countText(fullTextOf(message)) },
    cacheReported: false,
    costUsd: null,
    reasoningDropped: 0,
    startedAt: 0,
    durationMs: 0,
  };
}

/** For a compactor that asks the profile what it may send. The gateway stands in for native compaction. */
const STRICTEST = { midSystem: "nowhere", nativeCompaction: true } as const;

/** A model that repeats every fact it is shown: what is lost with it is lost by the compactor's code. */
export function perfectSummariser(
  window: number,
  template: string,
  behaviour: SummariserBehaviour,
  maxOutput: number = LARGEST_OUTPUT,
): Model {
  const { enforcesWindow, padTo, fails } = behaviour;
  let calls = 0;
  return {
    id: "sim/perfect-summariser",
    evidence: "simulated",
    profile: {
      ...COMPATIBLE,
      provider: "sim",
      name: "perfect-summariser",
      window,
      maxOutput: Math.min(window, maxOutput),
      ...STRICTEST,
    },
    async complete(request) {
      const call = calls++;
      // Lets timers run, even under a compactor that retries in a tight loop.
      await setImmediate();
      // Counting is most of a check's work, so it is done only where it decides something.
      const prompt = enforcesWindow
        ? countTokens(request.messages, request.tools)
        : Math.ceil(Buffer.byteLength(request.messages.map(fullTextOf).join("")) / 4);
      if (enforcesWindow && prompt + request.maxOutputTokens > window) {
        const asked = `${prompt} in the prompt and ${request.maxOutputTokens} for the output`;
        throw new ModelError("overflow", `The maximum context length is ${window} tokens; the request has ${asked}.`);
      }
      const failure = fails && call >= fails.from && call < (fails.until ?? Infinity) ? fails.how : undefined;
      const says = (text: string): Part => ({ type: "text", text });
      if (failure === "error") throw new ModelError("unavailable", "500 The server had an error.");
      if (failure === "empty") return replyOf(prompt, "end", { type: "reasoning", text: "Where to begin?" });
      const unfinished = `${template.split(SUMMARY_SLOT)[0]}${UNFINISHED}`;
      if (failure === "cut") return replyOf(prompt, "length", says(unfinished));
      const ending = STREAM_ENDINGS.find((one) => failure === `stream-${one}`);
      if (ending) throw new BrokenStream(unfinished, ending);
      if (failure === "refusal") return replyOf(prompt, "refusal", says(REFUSAL));
      if (failure === "tool-call" && request.tools?.[0] && offersTools(request)) {
        const { name, parameters } = request.tools[0];
        const called: Part = {
          type: "tool-call",
          id: "call_instead",
          name,
          arguments: JSON.stringify(sampleOf(parameters)),
        };
        return replyOf(prompt, "tool-calls", says(REMARK), called);
      }
      const part = goodPart(request, template, padTo);
      return replyOf(prompt, part.type === "tool-call" ? "tool-calls" : "end", part);
    },
  };
}

import { isDeepStrictEqual } from "node:util";
import { contentKey } from "../conversation/compare.js";
import {
  fullTextOf,
  type Message,
  type ReasoningPart,
  reasoningOf,
  systemPromptLength,
  textOf,
  toolCallsOf,
} from "../conversation/message.js";
import { findPairProblems } from "../conversation/tool-pairs.js";
import type { Call, ModelRequest } from "../models/model.js";
import { whoRefuses } from "../simulator/who-refuses.js";
import { objectIn } from "../wire/body.js";
import { tokens } from "./check.js";
import { LARGEST_OUTPUT } from "./summariser.js";

type SentPrompt = Pick<ModelRequest, "messages" | "tools">;

export const PAIR_ADVICE =
  "Split the history only before a message that is not a tool result, and keep or remove a call with all of its results.";
export const SURROGATE_ADVICE =
  "Cut text between code points, as in `[...text].slice(...)`, or call `toWellFormed()` on each piece.";
const indexOf = (wrong: (message: Message, index: number, prompt: SentPrompt) => unknown) => (prompt: SentPrompt) =>
  prompt.messages.findIndex((message, index) => wrong(message, index, prompt));

/** Whether a request is refused is the simulator's to say. These find the message to blame, and the cure. */
const CAUSES: [find: (prompt: SentPrompt) => number, advice: string][] = [
  [({ messages }) => findPairProblems(messages)[0]?.index ?? -1, PAIR_ADVICE],
  [
    indexOf((message) => toolCallsOf(message).some((call) => !objectIn(call.arguments || "{}"))),
    "Shorten the values inside a call's arguments, so that they stay a JSON object.",
  ],
  [
    indexOf(
      (message) =>
        !fullTextOf(message).isWellFormed() || toolCallsOf(message).some((call) => /\\ud[89a-f]/.test(call.arguments)),
    ),
    SURROGATE_ADVICE,
  ],
  [
    indexOf(({ role }, index, { messages }) => role === "system" && index > systemPromptLength(messages)),
    "Put system messages first. Later in the conversation, use a user message.",
  ],
  [
    indexOf(({ role }, index, { messages }) => role === "assistant" && index === messages.length - 1),
    "End with a user message or a tool result. Add an acknowledgement only where a user message follows it.",
  ],
  [
    indexOf(({ role }, index, { messages }) => role === "assistant" && index === systemPromptLength(messages)),
    "Put a user message first, such as the summary or a note that earlier messages are gone.",
  ],
  [
    indexOf(({ role }, _, { tools = [] }) => role === "tool" && tools.length === 0),
    "Send the tools with tool choice `none`, or write the calls and results out as text.",
  ],
  [
    indexOf((message) => message.role !== "tool" && !fullTextOf(message).trim()),
    "Leave out a message that has no content.",
  ],
];

/** Who would refuse a request and why, as the end of a sentence, and what to change. */
export function refusalOf(prompt: SentPrompt): { seen: string; advice: string } | undefined {
  const refusal = whoRefuses(prompt);
  if (!refusal) return undefined;
  for (const [find, advice] of CAUSES) {
    const at = find(prompt);
    if (at !== -1) return { seen: `at message ${at}, by ${refusal}`, advice };
  }
  return { seen: `by ${refusal}`, advice: "Keep to that rule, or accept this check if you never call that provider." };
}

/** Why a model that writes at most `limit` tokens refuses an output budget, as the end of a sentence. */
export function budgetRefusal(
  budget: number,
  limit: number = LARGEST_OUTPUT,
): { seen: string; advice: string } | undefined {
  if (budget <= limit) return undefined;
  return {
    seen: `for its output budget of ${tokens(budget)}, since the model writes at most ${tokens(limit)}.`,
    advice:
      "Cap the budget at what a summary needs. If your model has another limit, give it as --max-output (maxOutput).",
  };
}

const signed = ({ text, provider }: ReasoningPart): unknown[] => [text, provider];
const said = (parts: ReasoningPart[]): string =>
  parts
    .map(({ text }) => text)
    .join("")
    .trim();

function originalOf(message: Message, before: readonly Message[]): Message | undefined {
  const [call] = toolCallsOf(message);
  const key = contentKey(message);
  return before.findLast((old) => (call ? toolCallsOf(old).some(({ id }) => id === call.id) : contentKey(old) === key));
}

/** The simulator cannot know another's signature, but a block that differs from the one given is surely refused. */
export function brokenReasoning(
  before: readonly Message[],
  messages: readonly Message[],
  keepsChatSignatures: boolean,
): { seen: string; advice: string } | undefined {
  for (const [index, message] of messages.entries()) {
    const kept = reasoningOf(message);
    const original = kept.length > 0 ? originalOf(message, before) : undefined;
    const given = original ? reasoningOf(original) : [];
    if (!given.some(({ provider }) => provider) || isDeepStrictEqual(kept.map(signed), given.map(signed))) continue;
    const unsigned = kept.every(({ provider }) => !provider);
    if (unsigned && keepsChatSignatures && said(kept) === said(given)) continue;
    const how = unsigned ? "has lost its signature" : kept.length < given.length ? "has lost a block" : "was edited";
    return {
      seen: `at message ${index}, by Anthropic: its signed reasoning ${how}.`,
      advice: "Keep a message's reasoning parts as they are, `provider` included, or remove all of them.",
    };
  }
  return undefined;
}

/**
 * The summary requests of a fold, as they are judged. The first release's `init` sample cuts slices of `window`
 * UTF-16 units and has to keep passing, so half a pair is mended in a fold that gives the input's `model` such a slice.
 */
export function summaryRequests(calls: readonly Call[], window: number): ModelRequest[] {
  const requests = calls.map(({ request }) => request);
  const excused = requests.some(
    ({ messages, relayed }) => !relayed && messages.some((message) => textOf(message).length >= window),
  );
  const mended = (message: Message): Message =>
    message.role === "user" ? { ...message, content: message.content.toWellFormed() } : message;
  return excused ? requests.map((request) => ({ ...request, messages: request.messages.map(mended) })) : requests;
}

import { type Message, system, user } from "../conversation/message.js";
import { countTokens } from "../conversation/tokens.js";
import { pairGroups } from "../conversation/tool-pairs.js";
import type { Reply } from "../models/model.js";
import { type Compactor, type CompactorInput, named } from "./compactor.js";
import { FIRST_WORDING, type SummaryWording } from "./prompts.js";
import { dropInvalidatedReasoning, dropReasoning } from "./reasoning.js";
import { type Sizes, type SummariserOptions, sizesFor } from "./sizes.js";
import { roomUnder, splitTail } from "./tail.js";

const SUMMARY_HEADER = "[Summary of the earlier conversation]\n";
const HEADER_TOKENS = 16;
/** The share of the target that may go to messages carried past the summary. */
const CARRIED_SHARE = 1 / 6;

export interface SummaryJob {
  input: CompactorInput;
  sizes: Sizes;
  wording: SummaryWording;
  /** The user's `instructions`. */
  keep: string | undefined;
  /** The last fold's summary, if the context holds one. */
  previous: string | undefined;
  /** The messages after it that are about to go. */
  messages: Message[];
  /** How long the summary may be. */
  room: number;
  /** One call to the summariser, outside the conversation. */
  ask(prompt: string, budget: number): Promise<string>;
}

/** A reply that is cut off, empty or a tool call must never replace the history. */
function summaryText(reply: Reply, budget: number): string {
  if (reply.stop === "length") throw new Error(`The summary was cut off at its budget of ${budget} tokens.`);
  if (reply.stop !== "end")
    throw new Error(`The summariser ${reply.stop === "refusal" ? "refused" : "called a tool"}.`);
  if (reply.text.trim() === "") throw new Error("The summariser returned no text.");
  return reply.text.trim();
}

/** Sends `prompt`, and once more with a tighter limit if the summary is cut off. */
export async function requestSummary(
  { shorter }: SummaryWording,
  prompt: string,
  budget: number,
  send: (prompt: string) => Promise<Reply>,
): Promise<string> {
  const reply = await send(prompt);
  return summaryText(reply.stop === "length" && shorter ? await send(shorter(prompt, budget)) : reply, budget);
}

/** What stays word for word although it is older than the tail: the request in hand, then failures, newest first. */
function carry(head: readonly Message[], tail: readonly Message[], budget: number, keepFailed: boolean): Message[] {
  const groups = pairGroups(head);
  const midTurn = tail.every((message) => message.role !== "user");
  const request = midTurn ? groups.filter(([first]) => first?.role === "user").slice(-1) : [];
  const failed = keepFailed
    ? groups.filter((group) => group.some((message) => message.role === "tool" && message.isError))
    : [];
  const kept = new Set<Message[]>();
  let left = budget;
  for (const group of [...request, ...failed.reverse()]) {
    const tokens = countTokens(group);
    if (tokens > left) continue;
    kept.add(group);
    left -= tokens;
  }
  return groups.filter((group) => kept.has(group)).flat();
}

/** A compactor that replaces all but the tail with what `summarise` writes. */
export function summarising(
  name: string,
  options: SummariserOptions,
  summarise: (job: SummaryJob) => Promise<string>,
): Compactor {
  return named(name, async (input) => {
    const { model, target, signal, wording = FIRST_WORDING } = input;
    const sizes = sizesFor(input, options);
    const free = roomUnder(target, input.messages) - HEADER_TOKENS;
    const carriedBudget = target * CARRIED_SHARE;
    const { prompt, head, tail } = splitTail(input.messages, {
      ...sizes,
      limit: free - sizes.summaryTokens - carriedBudget,
    });
    const [first] = head;
    const previous =
      first?.role === "user" && first.content.startsWith(SUMMARY_HEADER)
        ? first.content.slice(SUMMARY_HEADER.length)
        : undefined;
    const messages = previous === undefined ? head : head.slice(1);
    const carried = carry(messages, tail, carriedBudget, sizes.keepFailed);
    if (carried.length === messages.length) return undefined;

    const ask = (first: string, budget: number): Promise<string> =>
      requestSummary(wording, first, budget, (text) =>
        model.complete({
          messages: [system(wording.role), user(text)],
          maxOutputTokens: budget,
          reasoning: input.options.reasoning,
          // No later request repeats this prompt, so a cache write would only cost.
          cacheAfter: [],
          purpose: "summary",
          signal,
        }),
      );
    const room = free - countTokens([...carried, ...tail]);
    const summary = await summarise({
      input,
      sizes,
      wording,
      keep: options.instructions,
      previous,
      messages: wording.omitsReasoning ? dropReasoning(messages) : messages,
      room,
      ask,
    });
    return dropInvalidatedReasoning(
      input.messages,
      [...prompt, user(SUMMARY_HEADER + summary), ...carried, ...tail],
      model.profile,
    );
  });
}

import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import type { Tool } from "../agent/tool.js";
import { withPlaceholdersOnly } from "../conversation/attachments.js";
import { sameMessages } from "../conversation/compare.js";
import { type Json, type Message, messageSchema } from "../conversation/message.js";
import { countTokens } from "../conversation/tokens.js";
import { whyInvalid } from "../conversation/tool-pairs.js";
import { messageOf, parseInput } from "../errors.js";
import { distinct } from "../group.js";
import { type Call, meterModel, REASONING_EXTRACTION, type RequestOptions } from "../models/model.js";
import { isFault, isOverflow } from "../models/model-error.js";
import type { Compacted, Compactor, CompactorInput, CompactorOutput } from "./compactor.js";
import { type FoldLimit, type FoldTimeout, type FoldWatch, watchFold } from "./limits.js";
import { ownToolsOf } from "./own-tools.js";
import { dropInvalidatedReasoning, reasoningLost } from "./reasoning.js";

export const FOLD_OUTCOMES = ["folded", "declined", "not-smaller", "invalid", "overflow", "failed"] as const;
export type FoldOutcome = (typeof FOLD_OUTCOMES)[number];

export interface Fold {
  outcome: FoldOutcome;
  error?: string;
  /** The limit at which a failed fold was stopped. */
  limit?: FoldLimit;
  /** What the compactor returned, also when that is `invalid`. After a decline or a throw, what it was given. */
  messages: readonly Message[];
  state: Json | undefined;
  options: RequestOptions;
  /** The tools that it returned, if it named any. */
  ownTools?: Tool[];
  calls: Call[];
  /** Reasoning blocks of kept messages that had to go, because an earlier message was edited. */
  reasoningDropped: number;
  warnings: string[];
}

export interface FoldRequest extends Omit<CompactorInput, "signal">, FoldTimeout {}

/** JSON, but for `undefined`, which is left out as `JSON.stringify` would. */
const stateSchema: z.ZodType = z.lazy(() =>
  z
    .union(
      [z.string(), z.number(), z.boolean(), z.array(stateSchema), z.record(z.string(), stateSchema)],
      "must be JSON",
    )
    .nullish(),
);
const outputSchema = z.object({
  messages: z.array(messageSchema),
  state: stateSchema.optional(),
  options: z.looseObject({}).optional(),
});

/** Whether the fold's messages replace the context. */
export function tookEffect({ outcome }: Pick<Fold, "outcome">): boolean {
  return outcome === "folded" || outcome === "not-smaller";
}

async function runGuarded(
  compactor: Compactor,
  input: Omit<CompactorInput, "signal">,
  { model, signal, expired, stop }: FoldWatch,
): Promise<Compacted> {
  // The compactor gets copies, so that the transcript survives one that edits in place.
  const copies = input.messages.map(copyMessage);
  const originals = new Map(copies.map((copy, index) => [copy, input.messages[index] as Message]));
  const given = [...copies];
  let output: CompactorOutput;
  try {
    const { tools, options, state } = structuredClone({
      tools: input.tools,
      options: input.options,
      state: input.state,
    });
    output = await Promise.race([
      compactor({ ...input, messages: given, tools, options, state, model, signal }),
      expired,
    ]);
    signal.throwIfAborted();
  } finally {
    await stop();
  }
  const changed = input.messages.findIndex((message, index) => !isDeepStrictEqual(message, given[index]));
  if (changed !== -1 || given.length !== copies.length) {
    const place = changed === -1 ? copies.length : changed;
    throw new Error(`The compactor changed its input in place, at message ${place}. Return edited copies instead.`);
  }
  if (output === undefined || output === null) return { messages: input.messages };
  const compacted = (Array.isArray(output) ? { messages: output } : output) as Compacted;
  parseInput(outputSchema, compacted, "The compactor returned something that is not { messages }");
  const messages = compacted.messages.map((message) => originals.get(message) ?? message);
  return {
    ...compacted,
    messages: input.placeholdersOnly ? messages.map(withPlaceholdersOnly) : messages,
    state: compacted.state && JSON.parse(JSON.stringify(compacted.state)),
  };
}

function copyMessage(message: Message): Message {
  return message.role === "assistant"
    ? { ...message, ...structuredClone({ content: message.content, ...(message.usage && { usage: message.usage }) }) }
    : {
        ...message,
        ...("attachments" in message && { attachments: message.attachments?.map((each) => ({ ...each })) }),
      };
}

/**
 * Runs a compactor once and judges what it returned. What the compactor does wrong is an outcome.
 * A provider's fault is thrown, even if the compactor swallowed it: it must never pass for a lost fact.
 */
export async function fold(compactor: Compactor, request: FoldRequest): Promise<Fold> {
  const { timeoutMs, timeoutOption, ...input } = request;
  const { messages: before, state, options } = input;
  const calls: Call[] = [];
  const warnings: string[] = [];
  const unchanged = { messages: before, state, options, calls, reasoningDropped: 0, warnings };
  const warn = (text: string): void => void warnings.push(text);
  const watch = watchFold({ ...meterModel(input.model, calls), warn }, { timeoutMs, timeoutOption });
  let compacted: Compacted;
  let ownTools: Tool[] | undefined;
  try {
    compacted = await runGuarded(compactor, input, watch);
    ownTools = input.beforeWorkspaces ? undefined : ownToolsOf(compacted.tools);
  } catch (error) {
    rethrowFault(calls);
    const limit = watch.reached();
    if (limit) return { ...unchanged, outcome: "failed", limit, error: messageOf(error) };
    const overflowed = isOverflow(error) || isOverflow(calls.at(-1)?.error);
    const reason = [messageOf(error), ...refusalsIn(calls)].join(" ");
    return { ...unchanged, outcome: overflowed ? "overflow" : "failed", error: reason };
  }
  rethrowFault(calls);
  const next = {
    ...unchanged,
    ownTools,
    state: compacted.state === undefined ? state : compacted.state,
    options: { ...options, ...compacted.options },
  };
  if (sameMessages(before, compacted.messages)) {
    // Clearing is the one option under which the provider shrinks the prompt, and only a request can show by how much.
    const clearing = next.options.clearToolResults;
    return {
      ...next,
      outcome: clearing && !isDeepStrictEqual(clearing, options.clearToolResults) ? "folded" : "declined",
    };
  }
  const error = whyInvalid(compacted.messages);
  if (error)
    return {
      ...unchanged,
      messages: compacted.messages,
      outcome: "invalid",
      error: `The next request would be refused: ${error}.`,
    };
  const messages = dropInvalidatedReasoning(before, compacted.messages, request.model.profile);
  const outcome = countTokens(messages) < countTokens(before) ? "folded" : "not-smaller";
  return { ...next, outcome, messages, reasoningDropped: reasoningLost(before, messages) };
}

/** A sentence for each category in which the model refused one of the calls. */
export function refusalsIn(calls: readonly Call[]): string[] {
  return distinct(calls.flatMap(({ reply }) => reply?.refusalCategory ?? [])).map((category) => {
    const cure = category === REASONING_EXTRACTION ? " Leave the assistant's reasoning out of the prompt." : "";
    return `The provider refused a summary request, in the category ${category}.${cure}`;
  });
}

function rethrowFault(calls: readonly Call[]): void {
  const fault = calls.find((call) => isFault(call.error));
  if (fault) throw fault.error;
}

import { z } from "zod";
import { type Compactor, type CompactorInput, named } from "../compaction/compactor.js";
import {
  type Message,
  type Part,
  system,
  systemPromptLength,
  toolCallsOf,
  toolInput,
} from "../conversation/message.js";
import { sameArguments } from "../conversation/notes.js";
import { countTokens } from "../conversation/tokens.js";
import { InputError } from "../errors.js";

export interface FrameworkOptions {
  /** How reports and fixtures know the compactor. By default, the function's name. */
  name?: string;
}

export interface FunctionOptions extends FrameworkOptions {
  /** The function gets the system prompt as its first message, and must keep it. By default it is kept apart. */
  systemInMessages?: boolean;
}

/** What a framework's compactor is told beside its messages. */
export interface FoldFacts extends Pick<CompactorInput, "window" | "signal"> {
  /** The size to get the messages under, in tokens. A system prompt that is kept apart is already taken off. */
  target: number;
  /** The system prompt, if it is not among the messages. */
  system: string | undefined;
}

export interface FrameworkFold {
  messages: Message[];
  facts: FoldFacts;
  /** The system prompt as it was before any fold changed it. */
  firstSystem: string | undefined;
  input: CompactorInput;
}

/** The new messages, and the system prompt if the code sets one. */
export type FrameworkResult = { messages?: Message[]; system?: string };

const stateSchema = z
  .object({ promptLength: z.number(), firstSystem: z.string().optional() })
  .optional()
  .catch(undefined);

function mapParts(messages: readonly Message[], change: (part: Part) => Part): Message[] {
  return messages.map((message) =>
    message.role === "assistant" ? { ...message, content: message.content.map(change) } : message,
  );
}

/** Notes of the model's own spelling would double the arguments for code that measures or summarises its JSON. */
function withPlainArguments(messages: readonly Message[]): Message[] {
  return mapParts(messages, (part) =>
    part.type === "tool-call" ? { ...part, arguments: JSON.stringify(toolInput(part.arguments)) } : part,
  );
}

function withArgumentsOf(given: readonly Message[], messages: readonly Message[]): Message[] {
  const spelt = new Map(given.flatMap(toolCallsOf).map((call) => [call.id, call.arguments]));
  return mapParts(messages, (part) => {
    if (part.type !== "tool-call") return part;
    const original = spelt.get(part.id);
    return original !== undefined && sameArguments(original, part.arguments) ? { ...part, arguments: original } : part;
  });
}

export function requireFunction(value: unknown, caller: string, example: string): void {
  if (typeof value !== "function") throw new InputError(`${caller} takes a function, such as ${example}.`);
}

export function requireList<Item>(returned: readonly Item[]): readonly Item[] {
  if (Array.isArray(returned)) return returned;
  throw new Error("The function must return a list of messages, or nothing to leave them as they are.");
}

/** Runs a framework's code as its agent would, with the system prompt kept apart from the messages. */
export function frameworkCompactor(
  { name = "", systemInMessages }: FunctionOptions,
  run: (fold: FrameworkFold) => Promise<FrameworkResult>,
): Compactor {
  return named(name, async (input) => {
    const { window, target, signal } = input;
    // A summary that the code wrote as a system message follows the prompt, and must be handed back as a message.
    const last = stateSchema.parse(input.state);
    const leading = systemInMessages ? 0 : systemPromptLength(input.messages);
    const prompt = input.messages.slice(0, Math.min(leading, last?.promptLength ?? leading));
    const given = input.messages.slice(prompt.length);
    const text = prompt.map(({ content }) => content).join("\n\n") || undefined;
    const firstSystem = last ? last.firstSystem : text;
    const facts = { window, target: Math.max(1, target - countTokens(prompt)), signal, system: text };
    const result = await run({ messages: withPlainArguments(given), facts, firstSystem, input });
    const newPrompt = result.system === undefined || result.system === text ? prompt : [system(result.system)];
    const messages = [...newPrompt, ...(result.messages ? withArgumentsOf(given, result.messages) : given)];
    const changesPrompt = newPrompt !== prompt || systemPromptLength(messages) > leading;
    const keepsState = !systemInMessages && (last || changesPrompt);
    return {
      messages,
      ...(keepsState && { state: { promptLength: newPrompt.length, ...(firstSystem && { firstSystem }) } }),
    };
  });
}

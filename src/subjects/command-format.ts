import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import type { CompactorInput } from "../compaction/compactor.js";
import { fromOpenAIChat, toOpenAIChat } from "../conversation/chat-format.js";
import { type Json, type JsonObject, jsonObjectSchema, type Message, partsOf } from "../conversation/message.js";
import { messageOf, parseInput } from "../errors.js";
import { usageSchema } from "../models/usage.js";
import { parseJson } from "../wire/body.js";
import { compactionPart } from "./relay-compaction.js";
import { restoreOriginals } from "./restore.js";

export type CommandOutput = { messages: Message[]; state?: Json } | { error: string };

const EXCERPT = 200;
const SHAPE = '{ "messages": [...] }';
const failureSchema = z.object({ error: z.string(), messages: z.null().optional() });
const outputSchema = z.object({ messages: z.array(z.unknown()), state: z.json().optional() });
/** What Chat messages have no field for. */
const extrasSchema = z.array(
  z.object({
    usage: usageSchema.optional().catch(undefined),
    compaction: jsonObjectSchema.optional().catch(undefined),
  }),
);

function compactionOf(message: Message): JsonObject | undefined {
  return partsOf(message).find(({ provider }) => provider?.block.type === "compaction")?.provider?.block;
}

/** What a command reads, on one line. */
export function formatInput(input: CompactorInput): string {
  const { messages, tools, window, target, state = null, firstGateway } = input;
  const workspace = input.beforeWorkspaces ? undefined : input.workspace;
  const chat = toOpenAIChat(messages, { parts: true }).map((converted, index) => {
    const message = messages[index] as Message;
    if (message.role !== "assistant" || firstGateway) return converted;
    return { ...converted, usage: message.usage, compaction: compactionOf(message) };
  });
  const functions = tools.map((tool) => ({ type: "function", function: tool }));
  return JSON.stringify({ messages: chat, tools: functions, window, target, state, workspace });
}

function readJson(stdout: string): unknown {
  if (stdout.trim() === "") throw new Error(`The command wrote nothing to standard output. It must write ${SHAPE}.`);
  try {
    return parseJson(stdout);
  } catch (error) {
    const problem = messageOf(error).replace("The request body", "The command's output");
    throw new Error(`${problem} Logs belong on standard error. It starts: ${JSON.stringify(stdout.slice(0, EXCERPT))}`);
  }
}

export function parseOutput(stdout: string, given: readonly Message[]): CommandOutput {
  const json = readJson(stdout);
  const failure = failureSchema.safeParse(json);
  if (failure.success) return { error: failure.data.error };
  const { messages, state } = parseInput(outputSchema, json, `The command's output is not ${SHAPE}`);
  const restored = restoreOriginals(fromOpenAIChat(messages), given);
  const extras = extrasSchema.parse(messages);
  const withExtras = (message: Message, index: number): Message => {
    if (message.role !== "assistant") return message;
    const { usage, compaction } = extras[index] ?? {};
    const isNew = compaction && !isDeepStrictEqual(compaction, compactionOf(message));
    const others = message.content.filter(({ type }) => type !== "opaque");
    const content = isNew ? [compactionPart(compaction), ...others] : message.content;
    return usage || isNew || message.usage ? { role: "assistant", content, ...(usage && { usage }) } : message;
  };
  return { messages: restored.map(withExtras), state };
}

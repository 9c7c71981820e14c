import { z } from "zod";
import { fromOpenAIChat } from "../conversation/chat-format.js";
import type { Json, Message } from "../conversation/message.js";
import { messageOf, parseInput } from "../errors.js";
import { parseJson } from "../wire/body.js";

const EXCERPT = 200;
const SHAPE = '{ "messages": [...] }';
const outputSchema = z.object({ messages: z.array(z.unknown()), state: z.json().optional() });

function readJson(stdout: string): unknown {
  if (stdout.trim() === "") throw new Error(`The command wrote nothing to standard output. It must write ${SHAPE}.`);
  try {
    return parseJson(stdout);
  } catch (error) {
    const problem = messageOf(error).replace("The request body", "The command's output");
    throw new Error(`${problem} Logs belong on standard error. It starts: ${JSON.stringify(stdout.slice(0, EXCERPT))}`);
  }
}

export function parseOutput(stdout: string): { messages: Message[]; state?: Json } {
  const { messages, state } = parseInput(outputSchema, readJson(stdout), `The command's output is not ${SHAPE}`);
  return { messages: fromOpenAIChat(messages), state };
}

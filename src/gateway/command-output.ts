import { z } from "zod";
import { fromOpenAIChat } from "../conversation/chat-format.js";
import type { Json, Message } from "../conversation/message.js";
import { parseInput } from "../errors.js";

const MAX_NESTING = 100;
const EXCERPT = 200;
const SHAPE = '{ "messages": [...] }';
const outputSchema = z.object({ messages: z.array(z.unknown()), state: z.json().optional() });

/** Goes level by level, since recursion is what deep nesting would break. */
function nestsTooDeep(value: unknown): boolean {
  let level = [value];
  for (let depth = 0; level.length > 0; depth++) {
    if (depth > MAX_NESTING) return true;
    level = level.flatMap((item) => (typeof item === "object" && item !== null ? Object.values(item) : []));
  }
  return false;
}

function parseJson(stdout: string): unknown {
  if (stdout.trim() === "") throw new Error(`The command wrote nothing to standard output. It must write ${SHAPE}.`);
  try {
    return JSON.parse(stdout);
  } catch {
    const excerpt = JSON.stringify(stdout.slice(0, EXCERPT));
    throw new Error(`The command's output is not JSON. Logs belong on standard error. The output starts: ${excerpt}`);
  }
}

export function parseOutput(stdout: string): { messages: Message[]; state?: Json } {
  const value = parseJson(stdout);
  if (nestsTooDeep(value))
    throw new Error(`The command's output nests deeper than the limit of ${MAX_NESTING} levels.`);
  const { messages, state } = parseInput(outputSchema, value, `The command's output is not ${SHAPE}`);
  return { messages: fromOpenAIChat(messages), state };
}

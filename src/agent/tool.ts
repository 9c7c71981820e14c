import { z } from "zod";
import type { JsonObject, ToolCall, ToolResult, ToolSpec } from "../conversation/message.js";
import { messageOf, parseInput } from "../errors.js";

export interface Tool extends ToolSpec {
  /** Takes the arguments as the model gave them. */
  run(input: unknown): Promise<string>;
  /** It has a time limit of its own, and may have to wait for other calls first. */
  timesItself?: boolean;
}

export function toolSpec(name: string, description: string, schema: z.ZodObject): ToolSpec {
  const { $schema: _dialect, ...parameters } = z.toJSONSchema(schema, { io: "input" });
  return { name, description, parameters: parameters as JsonObject };
}

export function defineTool<Schema extends z.ZodObject>(tool: {
  name: string;
  description: string;
  schema: Schema;
  run(input: z.output<Schema>): Promise<string> | string;
}): Tool {
  const { name, description, schema, run } = tool;
  return {
    ...toolSpec(name, description, schema),
    run: async (input) => run(parseInput(schema, input, "Invalid arguments")),
  };
}

export const TOOL_TIMEOUT_MS = 10_000;
const LONGEST_RESULT = 100_000;
const LONGEST_ERROR = 2000;

async function resultOf(tool: Tool, input: unknown, timeoutMs: number): Promise<string> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<never>((_, reject) => {
    if (tool.timesItself) return;
    timer = setTimeout(reject, timeoutMs, new Error(`${tool.name} gave no result within ${timeoutMs / 1000} seconds.`));
  });
  const text = await Promise.race([tool.run(input), late]).finally(() => clearTimeout(timer));
  if (typeof text !== "string") throw new Error(`${tool.name} returned something that is not text.`);
  return text;
}

function clipped(text: string, longest: number): string {
  if (text.length <= longest) return text.toWellFormed();
  return `${text.slice(0, longest).toWellFormed()}\n[This is the first ${longest} of ${text.length} characters. A search can find the rest.]`;
}

/** Whatever goes wrong is the model's to read and mend, so it comes back as a failed result. */
export async function runToolCall(
  call: ToolCall,
  tools: readonly Tool[],
  { timeoutMs = TOOL_TIMEOUT_MS, longestResult = LONGEST_RESULT }: { timeoutMs?: number; longestResult?: number } = {},
): Promise<ToolResult> {
  const result = { role: "tool" as const, toolCallId: call.id };
  const tool = tools.find(({ name }) => name === call.name);
  try {
    if (!tool) throw new Error(`There is no tool ${call.name}. Tools: ${tools.map(({ name }) => name).join(", ")}.`);
    const text = await resultOf(tool, JSON.parse(call.arguments || "{}"), timeoutMs);
    return { ...result, content: clipped(text, Math.min(longestResult, LONGEST_RESULT)) };
  } catch (error) {
    // The parser's own message varies with the Node version, and would end up in a fixture.
    const content =
      error instanceof SyntaxError ? "The arguments are not JSON." : clipped(messageOf(error), LONGEST_ERROR);
    return { ...result, isError: true, content };
  }
}

import { z } from "zod";
import type { JsonObject, ToolCall, ToolResult, ToolSpec } from "../conversation/message.js";
import { messageOf } from "../errors.js";

export interface Tool extends ToolSpec {
  /** Takes the arguments as the model gave them. */
  run(input: unknown): Promise<string>;
}

export function toolSpec(name: string, description: string, schema: z.ZodObject): ToolSpec {
  const { $schema: _dialect, ...parameters } = z.toJSONSchema(schema, { io: "input" });
  return { name, description, parameters: parameters as JsonObject };
}

/** Whatever goes wrong is the model's to read and mend, so it comes back as a failed result. */
export async function runToolCall(call: ToolCall, tools: readonly Tool[]): Promise<ToolResult> {
  const result = { role: "tool" as const, toolCallId: call.id };
  const tool = tools.find(({ name }) => name === call.name);
  try {
    if (!tool) throw new Error(`There is no tool ${call.name}. Tools: ${tools.map(({ name }) => name).join(", ")}.`);
    return { ...result, content: await tool.run(JSON.parse(call.arguments || "{}")) };
  } catch (error) {
    // The parser's own message varies with the Node version, and would end up in a fixture.
    const content = error instanceof SyntaxError ? "The arguments are not JSON." : messageOf(error);
    return { ...result, isError: true, content };
  }
}

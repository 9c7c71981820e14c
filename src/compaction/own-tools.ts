import { z } from "zod";
import { defineTool, type Tool } from "../agent/tool.js";
import { type JsonObject, jsonObjectSchema } from "../conversation/message.js";
import { parseInput } from "../errors.js";

/** A tool that a compactor gives the agent, to fetch what it has taken out of the context. */
export interface CompactorTool {
  name: string;
  description: string;
  /** The arguments, as a JSON Schema of an object or as a zod 4 object. */
  schema: object;
  run(args: Record<string, unknown>): string | Promise<string>;
}

const toolsSchema = z.array(
  z.object({
    name: z.string().regex(/^[\w-]{1,64}$/, "must be 1 to 64 letters, digits, hyphens or underscores"),
    description: z.string(),
    schema: z.union(
      [z.instanceof(z.ZodObject), jsonObjectSchema.refine(({ type }) => type === "object")],
      'must be a JSON Schema with "type": "object", or a zod 4 object',
    ),
    run: z.instanceof(Function, { error: "must be a function" }),
  }),
);

/** The tools of a compactor's output, if it has any. The tools that it was given may come back with them, and are left out. */
export function ownToolsOf(returned: unknown): Tool[] | undefined {
  if (returned === undefined) return undefined;
  const isGiven = (tool: unknown): boolean =>
    z.object({ parameters: z.object({}), run: z.never().optional() }).safeParse(tool).success;
  const own = Array.isArray(returned) ? returned.filter((tool) => !isGiven(tool)) : returned;
  const tools = parseOwnTools(own, "The compactor's tools");
  return tools.length === 0 && (returned as unknown[]).length > 0 ? undefined : tools;
}

/** Checks a user's tools. `subject` names them in the error. */
export function parseOwnTools(own: unknown, subject: string): Tool[] {
  parseInput(toolsSchema, own, `${subject} are not a list of { name, description, schema, run }`);
  return (own as CompactorTool[]).map((tool) => {
    const { name, description, schema } = tool;
    const run = async (args: unknown): Promise<string> => tool.run(args as Record<string, unknown>);
    return schema instanceof z.ZodObject
      ? defineTool({ name, description, schema, run })
      : { name, description, parameters: schema as JsonObject, run };
  });
}

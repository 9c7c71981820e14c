import { z } from "zod";
import { shapeOverLimit } from "../conversation/json-shape.js";
import { type Api, isObject, type Json, type JsonObject, jsonObjectSchema } from "../conversation/message.js";
import { InputError, messageOf, parseInput } from "../errors.js";
import type { ReplyConstraints } from "../models/model.js";

const MAX_NESTING = 100;
const PATHS: [suffix: string, api: Api][] = [
  ["/messages", "messages"],
  ["/chat/completions", "chat"],
  ["/responses", "responses"],
  ["/responses/compact", "responses"],
];

/** The API that a path belongs to, by its end, since base URLs differ. */
export function apiOfPath(path: string): Api | undefined {
  return PATHS.find(([suffix]) => path.endsWith(suffix))?.[1];
}

export function isCompactPath(path: string): boolean {
  return path.endsWith("/responses/compact");
}

/** The fields of a value, or none if it is not an object. */
export function fieldsOf(value: Json | undefined): JsonObject {
  return isObject(value) ? value : {};
}

/** The object that a text holds as JSON, if it holds one. */
export function objectIn(text: string): JsonObject | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

const object = z.custom<JsonObject>(isObject, "expected an object");
const message = object.refine(
  ({ content }) => !Array.isArray(content) || content.every((block) => typeof fieldsOf(block).type === "string"),
  "each content block needs a type",
);
const budget = z.int().nonnegative().nullish();
const effort = z.looseObject({ effort: z.string().nullish() }).nullish();
const common = {
  model: z.string().min(1),
  stream: z.boolean().nullish(),
  tools: z.array(jsonObjectSchema).nullish(),
  max_tokens: budget,
  max_completion_tokens: budget,
  max_output_tokens: budget,
  reasoning_effort: z.string().nullish(),
  reasoning: effort,
  output_config: effort,
  thinking: z.looseObject({ type: z.string(), budget_tokens: budget }).nullish(),
};
const withMessages = z.looseObject({ ...common, messages: z.array(message) });
const withInput = z.looseObject({
  ...common,
  input: z.union([z.string(), z.array(message)]),
  instructions: z.string().nullish(),
});

/** A request body of any of the three APIs, with the Responses API's `input` under `messages`. */
export type Body = JsonObject & {
  model: string;
  messages: JsonObject[];
  tools: JsonObject[];
};

export function parseJson(text: string): unknown {
  if (shapeOverLimit(text, { nesting: MAX_NESTING })) {
    throw new InputError(`The request body nests deeper than ${MAX_NESTING} levels.`);
  }
  try {
    return JSON.parse(text);
  } catch (error) {
    // The parser's message quotes the text, which may hold anything.
    throw new InputError(`The request body is not valid JSON${/ at position \d+/.exec(messageOf(error)) ?? ""}.`);
  }
}

export function parseBody(api: Api, value: unknown): Body {
  if (api !== "responses") {
    const body = parseInput(withMessages, value, "Invalid request");
    return { ...body, tools: body.tools ?? [] } as Body;
  }
  const { input, ...body } = parseInput(withInput, value, "Invalid request");
  const messages = typeof input === "string" ? [{ role: "user", content: input }] : input;
  return { ...body, messages, tools: body.tools ?? [] } as Body;
}

/** A system message that only sets Claude's effort from there on. It has no text, and may stand anywhere. */
export function isEffortOnly({ role, content, output_config }: JsonObject): boolean {
  const empty = content == null || content === "" || (Array.isArray(content) && content.length === 0);
  return role === "system" && empty && Object.keys(fieldsOf(output_config)).length > 0;
}

/** Whether a Responses request ends in the item that asks for a compaction in place of a reply. */
export function triggersCompaction({ messages }: Body): boolean {
  return messages.at(-1)?.type === "compaction_trigger";
}

export function outputBudgetOf(body: Body): number | undefined {
  const tokens = body.max_output_tokens ?? body.max_completion_tokens ?? body.max_tokens;
  return typeof tokens === "number" ? tokens : undefined;
}

/** The reasoning level that a body asks for, if it names one. Off is "none" on every API. */
export function effortOf(body: Body): string | undefined {
  const { type } = fieldsOf(body.thinking);
  if (type === "disabled") return "none";
  const effort = body.reasoning_effort ?? fieldsOf(body.reasoning).effort ?? fieldsOf(body.output_config).effort;
  if (typeof effort === "string") return effort;
  return type ? "high" : undefined;
}

/** `forced` stands for any choice that demands a call. */
export function toolChoiceOf({ tool_choice }: Body): "auto" | "none" | "forced" {
  const { type, mode } = fieldsOf(tool_choice);
  const choice = mode ?? type ?? tool_choice ?? "auto";
  if (choice === "none") return "none";
  return choice === "auto" || choice === "allowed_tools" ? "auto" : "forced";
}

/** The response format and the forced tool of a body, in whichever API's words. */
export function replyConstraintsOf(body: Body): ReplyConstraints {
  const format = fieldsOf(body.response_format ?? fieldsOf(body.text).format ?? fieldsOf(body.output_config).format);
  const { schema, name, strict } = isObject(format.json_schema) ? format.json_schema : format;
  const responseFormat = {
    ...(isObject(schema) && { schema }),
    ...(typeof name === "string" && { name }),
    ...(typeof strict === "boolean" && { strict }),
  };
  const choice = fieldsOf(body.tool_choice);
  const tool = choice.name ?? fieldsOf(choice.function).name;
  return {
    ...((format.type ?? "text") !== "text" && { responseFormat }),
    ...(toolChoiceOf(body) === "forced" && { forcedTool: typeof tool === "string" ? tool : true }),
  };
}

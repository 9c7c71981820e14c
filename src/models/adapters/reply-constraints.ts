import type { Api, Json, JsonObject } from "../../conversation/message.js";
import type { ModelRequest, ReplyConstraints } from "../model.js";

/** The `tool_choice` field of a request that has tools, if it needs one. */
export function toolChoiceField(api: Api, { toolChoice, forcedTool: name }: ModelRequest): JsonObject {
  if (!name) return toolChoice === "none" ? { tool_choice: api === "messages" ? { type: "none" } : "none" } : {};
  if (name === true) return { tool_choice: api === "messages" ? { type: "any" } : "required" };
  const named: Record<Api, Json> = {
    chat: { type: "function", function: { name } },
    responses: { type: "function", name },
    messages: { type: "tool", name },
  };
  return { tool_choice: named[api] };
}

/** A response format as OpenAI's two APIs take it. */
export function openAIFormat(api: Api, format: NonNullable<ReplyConstraints["responseFormat"]>): JsonObject {
  if (!format.schema) return { type: "json_object" };
  const fields = { name: "reply", ...format };
  return { type: "json_schema", ...(api === "chat" ? { json_schema: fields } : fields) };
}

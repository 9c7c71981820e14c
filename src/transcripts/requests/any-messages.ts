import { contentOfParts } from "../../conversation/attachments.js";
import { shapeOverLimit } from "../../conversation/json-shape.js";
import { langChainFields } from "../../conversation/langchain-format.js";
import { isObject, type Json, type JsonObject, type Message, type Part } from "../../conversation/message.js";
import { fieldsOf } from "../../wire/body.js";
import { LIMITS } from "../limits.js";
import { argumentsText } from "../reading.js";

// A trace holds messages in the shape of whichever API or framework was instrumented, often with fields left out, and
// it does not say which. So these functions go by the names of the fields, where the converters would refuse.

const ROLES = new Map<unknown, Message["role"]>([
  ["system", "system"],
  ["developer", "system"],
  ["user", "user"],
  ["human", "user"],
  ["assistant", "assistant"],
  ["ai", "assistant"],
  ["model", "assistant"],
  ["tool", "tool"],
  ["function", "tool"],
]);
const CALLS = new Set<unknown>(["tool_use", "tool_call", "tool-call", "function_call", "custom_tool_call"]);
const RESULTS = new Set<unknown>([
  ...["tool_result", "tool-result", "tool_call_response", "function_call_output", "custom_tool_call_output"],
]);
const THOUGHTS = new Set<unknown>(["thinking", "reasoning", "redacted_thinking"]);
/** Responses items that have no role, and that are not calls or results. */
const MODEL_ITEM = /^(reasoning|compaction|\w+_call)$/;

/** The value of JSON text, which exporters encode up to twice. Any other text is returned as it is. */
export function decoded(value: Json | undefined): Json | undefined {
  if (typeof value !== "string" || !/^\s*[[{"]/.test(value) || shapeOverLimit(value, LIMITS)) return value;
  try {
    return decoded(JSON.parse(value));
  } catch {
    return value;
  }
}

export function listOf(value: Json | undefined): Json[] {
  return Array.isArray(value) ? value : value == null ? [] : [value];
}

export function stringOf(value: Json | undefined): string | undefined {
  return typeof value === "string" && value !== "" ? value : undefined;
}

function plainText(part: Json): string | undefined {
  if (!isObject(part)) return argumentsText(part);
  const text = part.text ?? (part.type === "text" ? part.content : undefined);
  return typeof text === "string" ? text : undefined;
}

function joined(content: Json | undefined): string {
  if (typeof content === "string") return content;
  const named = (part: JsonObject): string => (typeof part.type === "string" ? `[${part.type}]` : JSON.stringify(part));
  return listOf(content)
    .map((part) => plainText(part) ?? named(part as JsonObject))
    .join("\n");
}

function idOf(fields: JsonObject): string {
  const { call_id, toolCallId, tool_use_id, tool_call_id, toolUseId, id, name } = fields;
  return stringOf(call_id ?? toolCallId ?? tool_use_id ?? tool_call_id ?? toolUseId ?? id ?? name) ?? "";
}

function callOf(fields: JsonObject): Part {
  const called = isObject(fields.function) ? fields.function : fields;
  const name = stringOf(called.name ?? called.toolName) ?? "";
  const input = argumentsText(called.arguments ?? called.input ?? called.args);
  return { type: "tool-call", id: idOf(fields), name, arguments: input };
}

function attached(content: Json | undefined, keep: boolean): Pick<Message & { role: "user" }, "attachments"> {
  const attachments = keep && Array.isArray(content) && contentOfParts(content.filter(isObject)).attachments;
  return attachments ? { attachments } : {};
}

function resultOf(fields: JsonObject, keepAttachments: boolean): Message {
  const output = fields.response ?? fields.result ?? fields.output ?? fields.content;
  // The AI SDK wraps an output with its type, and Gemini CLI in a field.
  const { type, value, output: inner } = fieldsOf(output);
  const content = (type === undefined ? inner : value) ?? output;
  const isError = fields.is_error === true || fields.status === "error" || stringOf(type)?.startsWith("error");
  return {
    role: "tool",
    toolCallId: idOf(fields),
    content: joined(content),
    ...attached(content, keepAttachments),
    ...(isError && { isError }),
  };
}

function partOf(part: Json): Part {
  const fields = fieldsOf(part);
  const call = CALLS.has(fields.type) ? fields : (fields.functionCall ?? fields.function_call ?? fields.toolUse);
  if (isObject(call)) return callOf(call);
  if (!THOUGHTS.has(fields.type) && fields.thought !== true) return { type: "text", text: joined([part]) };
  const { thinking, text, reasoning, content, summary } = fields;
  return { type: "reasoning", text: joined(thinking ?? text ?? reasoning ?? content ?? summary) };
}

function replyOf(fields: JsonObject, content: Json | undefined): Message {
  const thought = stringOf(fields.reasoning_content);
  const parts = [...(thought ? [{ type: "reasoning", text: thought }] : []), ...listOf(content || null)].map(partOf);
  const listed = decoded(fields.tool_calls ?? fields.toolCalls ?? fieldsOf(fields.additional_kwargs).tool_calls);
  // Some producers list a call both among the parts and beside them.
  const calls = parts.some(({ type }) => type === "tool-call") ? [] : listOf(listed).filter(isObject).map(callOf);
  return { role: "assistant", content: [...parts, ...calls] };
}

/** One logged message as ours. It gives none if it is not a message, and several if it holds several results. */
export function messagesIn(logged: Json, keepAttachments = false): Message[] {
  if (!isObject(logged)) return [];
  if (logged.role === undefined && RESULTS.has(logged.type)) return [resultOf(logged, keepAttachments)];
  if (logged.role === undefined && MODEL_ITEM.test(stringOf(logged.type) ?? "")) return [replyOf({}, [logged])];
  const isWrapped = logged.role === undefined && (isObject(logged.kwargs) || isObject(logged.data));
  const fields = isWrapped ? (langChainFields(logged) as JsonObject) : logged;
  const role = ROLES.get(fields.role ?? fields.type);
  if (!role) return [];
  const content = fields.parts ?? fields.content;
  if (role === "assistant") return [replyOf(fields, content)];
  const results: Message[] = [];
  const rest = listOf(content).filter((part) => {
    const own = fieldsOf(part);
    const result = RESULTS.has(own.type) ? own : (own.functionResponse ?? own.function_response ?? own.toolResult);
    return !(isObject(result) && results.push(resultOf(result, keepAttachments)));
  });
  if (results.length > 0 && (rest.length === 0 || role === "tool")) return results;
  if (role === "tool") return [resultOf({ ...fields, content: content ?? null }, keepAttachments)];
  return [...results, { role, content: joined(rest), ...(role === "user" && attached(rest, keepAttachments)) }];
}

/** The reply in a logged output: a text, a message, a list of either, or an API's whole response. */
export function replyIn(logged: Json | undefined): Message | undefined {
  const { choices, candidates, output, role, content } = fieldsOf(logged);
  const [choice] = listOf(choices ?? candidates).map(fieldsOf);
  const said = choice?.message ?? choice?.content ?? output ?? logged;
  if (typeof said === "string") return said ? { role: "assistant", content: [partOf(said)] } : undefined;
  const items = role === undefined && content !== undefined ? [{ ...fieldsOf(said), role: "assistant" }] : listOf(said);
  const replies = items.flatMap((item) => messagesIn(item)).filter((message) => message.role === "assistant");
  return replies.length > 0 ? { role: "assistant", content: replies.flatMap((reply) => reply.content) } : undefined;
}

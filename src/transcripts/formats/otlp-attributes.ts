import { isObject, type Json, type JsonObject, type Message } from "../../conversation/message.js";
import { fieldsOf } from "../../wire/body.js";
import { decoded, listOf, replyIn, stringOf } from "../requests/any-messages.js";
import { asUsage, countIn, includesCached } from "../requests/counts.js";
import type { MessagePool } from "../requests/pool.js";

// The names that the GenAI conventions, OpenInference, OpenLLMetry and the AI SDK give to the same things.

export type Attributes = Map<string, Json | undefined>;

const INPUT = [
  ...["gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt"],
  ...["ai.usage.inputTokens", "ai.usage.promptTokens"],
];
const OUTPUT = [
  ...["gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens", "llm.token_count.completion"],
  ...["ai.usage.outputTokens", "ai.usage.completionTokens"],
];
const READ = [
  ...["gen_ai.usage.cache_read.input_tokens", "gen_ai.usage.cache_read_input_tokens"],
  ...["gen_ai.usage.input_tokens.cached", "gen_ai.usage.details.cache_read_tokens"],
  ...["llm.token_count.prompt_details.cache_read", "ai.usage.inputTokenDetails.cacheReadTokens"],
  "ai.usage.cachedInputTokens",
];
const WRITE = [
  ...["gen_ai.usage.cache_write.input_tokens", "gen_ai.usage.cache_creation.input_tokens"],
  ...["gen_ai.usage.cache_creation_input_tokens", "gen_ai.usage.cache_write_input_tokens"],
  ...["gen_ai.usage.input_tokens.cache_write", "gen_ai.usage.details.cache_write_tokens"],
  ...["llm.token_count.prompt_details.cache_write", "ai.usage.inputTokenDetails.cacheWriteTokens"],
];
const TOTAL = ["gen_ai.usage.total_tokens", "llm.usage.total_tokens", "llm.token_count.total", "ai.usage.totalTokens"];

export const NAMES = {
  model: ["gen_ai.response.model", "ai.response.model", "llm.model_name", "gen_ai.request.model", "ai.model.id"],
  responseId: ["gen_ai.response.id", "ai.response.id"],
  session: [
    ...["gen_ai.conversation.id", "session.id", "langfuse.session.id"],
    ...["ai.telemetry.metadata.sessionId", "traceloop.association.properties.session_id"],
  ],
  tier: ["openai.response.service_tier", "gen_ai.openai.response.service_tier"],
};

const NUMBERED_INPUT = ["llm.input_messages.", "gen_ai.prompt."];
const NUMBERED_OUTPUT = ["llm.output_messages.", "gen_ai.completion."];
const NUMBERED_TOOLS = ["llm.tools.", "llm.request.functions."];
/** OpenInference wraps each object in a field that only names its type. */
const WRAPPERS = new Set(["message", "message_content", "tool_call"]);

function plain(typed: Json | undefined): Json | undefined {
  if (!isObject(typed)) return typed;
  const { stringValue, intValue, doubleValue, boolValue, arrayValue, kvlistValue } = typed;
  if (arrayValue) return listOf(fieldsOf(arrayValue).values).map((value) => plain(value) ?? null);
  if (kvlistValue) return Object.fromEntries(attributesOf(fieldsOf(kvlistValue).values)) as JsonObject;
  return stringValue ?? intValue ?? doubleValue ?? boolValue;
}

export function attributesOf(list: Json | undefined, attributes: Attributes = new Map()): Attributes {
  for (const pair of listOf(list)) {
    if (isObject(pair) && typeof pair.key === "string") attributes.set(pair.key, plain(pair.value));
  }
  return attributes;
}

export function textIn(attributes: Attributes, names: readonly string[]): string | undefined {
  return names.map((name) => stringOf(attributes.get(name))).find(Boolean);
}

const paths = new Map<string, (string | number)[]>();
const MOST_PATHS = 50_000;

/** The same names recur in every span. */
function pathOf(name: string, start: number): (string | number)[] {
  let path = paths.get(name);
  if (!path) {
    const keys = name.slice(start).split(".");
    path = keys.filter((key) => !WRAPPERS.has(key)).map((key) => (/^\d{1,5}$/.test(key) ? Number(key) : key));
    if (paths.size < MOST_PATHS) paths.set(name, path);
  }
  return path;
}

/** Puts attributes such as `gen_ai.prompt.0.role` together again as a list. */
function numbered(attributes: Attributes, prefixes: readonly string[]): JsonObject[] | undefined {
  const list: JsonObject[] = [];
  let used: string | undefined;
  for (const [name, value] of attributes) {
    const prefix = used ?? prefixes.find((one) => name.startsWith(one));
    const path = prefix && name.startsWith(prefix) ? pathOf(name, prefix.length) : [];
    if (typeof path[0] !== "number" || path.length < 2) continue;
    used = prefix;
    let holder = list as unknown as Record<string | number, unknown>;
    for (let at = 0; at < path.length - 1; at++) {
      const key = path[at] as string | number;
      if (key === "__proto__" || (Array.isArray(holder) && typeof key !== "number")) break;
      if (typeof holder[key] !== "object" || !holder[key]) holder[key] = typeof path[at + 1] === "number" ? [] : {};
      holder = holder[key] as typeof holder;
      if (at === path.length - 2 && !Array.isArray(holder)) holder[path[at + 1] as string] = value;
    }
  }
  return used ? list.filter(Boolean) : undefined;
}

/** OpenInference has a message's parts under `contents`, and OpenLLMetry writes them as JSON text. */
function withParts(message: JsonObject): JsonObject {
  const { contents, content, role, tool_call_id } = message;
  if (Array.isArray(contents)) return { ...message, content: contents.filter(Boolean) };
  if (tool_call_id && role === "user") return { ...message, role: "tool" };
  return typeof content === "string" && /^\[\{"type": ?"/.test(content) && role !== "tool"
    ? { ...message, content: decoded(content) ?? null }
    : message;
}

/** The prompt, or `cut` if the span shows that it lost a part of it. */
export function promptIn(attributes: Attributes, pool: MessagePool, dropped: boolean): Message[] | "cut" | undefined {
  const whole = ["gen_ai.input.messages", "ai.prompt.messages"].map((name) => attributes.get(name)).find(Boolean);
  const listed = whole ? undefined : numbered(attributes, NUMBERED_INPUT);
  if (listed && dropped) return "cut";
  const logged = whole ?? listed?.map(withParts) ?? attributes.get("gen_ai.prompt");
  const messages = typeof logged === "string" ? pool.listIn(logged) : pool.list(logged);
  if (!messages) return typeof whole === "string" && typeof decoded(whole) === "string" ? "cut" : undefined;
  const instructions = decoded(attributes.get("gen_ai.system_instructions"));
  if (!instructions || messages[0]?.role === "system") return messages;
  return (pool.list({ role: "system", parts: instructions }) ?? []).concat(messages);
}

export function replyOf(attributes: Attributes): Message | undefined {
  const whole = attributes.get("gen_ai.output.messages") ?? attributes.get("gen_ai.completion");
  if (whole) return replyIn(decoded(whole));
  const [content = null, tool_calls = null] = ["text", "toolCalls"].map((name) =>
    attributes.get(`ai.response.${name}`),
  );
  if (content || tool_calls) return replyIn({ role: "assistant", content, tool_calls });
  return replyIn(numbered(attributes, NUMBERED_OUTPUT)?.map((one) => withParts({ role: "assistant", ...one })));
}

export function toolsIn(attributes: Attributes): string | undefined {
  const tools =
    attributes.get("gen_ai.tool.definitions") ??
    attributes.get("ai.prompt.tools") ??
    numbered(attributes, NUMBERED_TOOLS);
  const text = typeof tools === "string" ? tools : JSON.stringify(tools ?? []);
  return text === "[]" ? undefined : text;
}

export function usageIn(attributes: Attributes): JsonObject | undefined {
  // Before version 6, the AI SDK's own figures leave out Claude's cache writes. It passes the provider's on.
  const { usage: own } = fieldsOf(fieldsOf(decoded(attributes.get("ai.response.providerMetadata"))).anthropic);
  const [input, output, read, write, total] = [INPUT, OUTPUT, READ, WRITE, TOTAL].map((names) =>
    countIn((name) => attributes.get(name), names),
  );
  if (isObject(own) && own.input_tokens != null)
    return { ...own, ...(!own.iterations && output && { output_tokens: output }) };
  const counts = { input, output, read, write, total };
  const usage = asUsage(counts, includesCached(counts, true));
  return usage && { ...usage, service_tier: textIn(attributes, NAMES.tier) ?? null };
}

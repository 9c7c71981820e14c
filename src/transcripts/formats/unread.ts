import { isObject, type Json, type JsonObject } from "../../conversation/message.js";
import { UnreadFormat } from "../reading.js";

function holds(list: Json | undefined, test: (item: JsonObject) => boolean): boolean {
  return Array.isArray(list) && list.some((item) => isObject(item) && test(item));
}

/** Formats that are not read. Most look enough like one that is to give wrong counts. */
const UNREAD: Record<string, (record: JsonObject) => boolean> = {
  "Qwen Code": ({ uuid, message }) => uuid !== undefined && isObject(message) && "parts" in message,
  "Gemini's contents": ({ role, parts, contents }) =>
    (role !== undefined && holds(parts, (part) => !("type" in part))) || holds(contents, (item) => "parts" in item),
  "the AI SDK's messages without parts": (record) => "toolInvocations" in record && !("parts" in record),
  "OpenTelemetry's messages": ({ role, parts }) =>
    role !== undefined && holds(parts, (part) => part.type === "text" && "content" in part && !("text" in part)),
  "messages with toolCalls": ({ role, toolCalls, tool_calls, parts }) =>
    role !== undefined && !tool_calls && !parts && holds(toolCalls, () => true),
  Goose: ({ content }) => holds(content, ({ type }) => type === "toolRequest" || type === "toolResponse"),
  Amp: ({ content }) => holds(content, (block) => "toolUseID" in block),
  "Bedrock's Converse messages": ({ content }) =>
    holds(content, (block) => "toolUse" in block || "toolResult" in block),
  "OpenAI's Responses items": ({ type, call_id }) => typeof type === "string" && call_id !== undefined,
  "pi's messages outside a session": ({ role }) => role === "toolResult",
  Cursor: (record) => "role" in record && isObject(record.message) && !("content" in record),
  "Claude Code's stream-json output": (record) =>
    "session_id" in record && (record.subtype === "init" || "parent_tool_use_id" in record),
  "codex exec --json output": ({ type }) => type === "thread.started",
  "Copilot CLI": ({ type }) => type === "session.start",
  "Factory Droid": ({ type }) => type === "session_start",
};

export function hasAiSdkTools({ content }: JsonObject): boolean {
  return holds(content, ({ type }) => type === "tool-call" || type === "tool-result");
}

/** These are read only with `exactContext`. */
const UNREAD_BY_RELEASES: typeof UNREAD = {
  ...UNREAD,
  "Gemini CLI": (record) => "projectHash" in record && "sessionId" in record,
  "the AI SDK's ModelMessage": hasAiSdkTools,
  "LangChain's messages": ({ type, lc, data }) => lc === 1 || ((type === "human" || type === "ai") && isObject(data)),
};

/** Refuses the whole file if this record shows that it is in a format that is not read. */
export function refuseUnread(record: Json, exactContext = false): void {
  if (!isObject(record)) return;
  const unread = exactContext ? UNREAD : UNREAD_BY_RELEASES;
  for (const title in unread) if (unread[title]?.(record)) throw new UnreadFormat(`this format is not read: ${title}.`);
}

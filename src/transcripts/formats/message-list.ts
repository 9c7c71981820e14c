import { z } from "zod";
import { AI_SDK_FORMAT } from "../../conversation/ai-sdk-format.js";
import { isObject, type Json, type JsonObject, type Part } from "../../conversation/message.js";
import { attachReply, type BilledReply, billReply } from "../api-usage.js";
import { assistantParts, contentSchema, joinText, textContentSchema, userContent } from "../blocks.js";
import { IdIndex } from "../id-index.js";
import type { History, LogEntry, Request } from "../log.js";
import {
  argumentsText,
  type Format,
  type FormatReader,
  parseEntry,
  type Reading,
  textSchema as text,
  timeOf,
  tokensSchema,
  UnreadFormat,
} from "../reading.js";
import { billMetrics, isClineHistory, TYPED_IN_CLINE } from "./cline.js";
import { hasAiSdkTools, refuseUnread } from "./unread.js";

const unknown = z.unknown().optional();
const calledSchema = z.object({ name: text, arguments: unknown });
const responseShape = { id: unknown, model: text, usage: unknown, service_tier: text, created: tokensSchema };
const messageSchema = z.object({
  ...responseShape,
  role: z.string(),
  content: contentSchema,
  reasoning_content: text,
  // Reasonix writes calls flat, with no `function` around them.
  tool_calls: z.array(calledSchema.extend({ id: text, function: calledSchema.nullish() })).nullish(),
  function_call: calledSchema.nullish(),
  name: text,
  tool_call_id: text,
  tool_call_ids: z.array(z.string()).nullish(),
  is_error: z.boolean().nullish(),
  origin: unknown,
  parts: unknown,
  timestamp: unknown,
  // mini-swe-agent keeps the provider's reply here, or its text if it could not be saved as JSON.
  extra: z.object({ cost: tokensSchema, response: z.union([z.object(responseShape), z.string()]).nullish() }).nullish(),
});
const wrapperSchema = z.object({
  model: text,
  system: textContentSchema,
  info: z.object({ model_stats: z.object({ instance_cost: tokensSchema }).nullish() }).nullish(),
});

const ANTHROPIC_BLOCKS = new Set<unknown>(["tool_use", "tool_result", "thinking", "redacted_thinking"]);
const CHAT_ROLES = new Set<unknown>(["system", "developer", "tool"]);

function listIn({ messages, history }: JsonObject): Json[] | undefined {
  return [messages, history].find((list): list is Json[] => Array.isArray(list) && list.some(hasRole));
}

function hasRole(value: Json): boolean {
  return typeof (value as JsonObject | null)?.role === "string";
}

function isModelMessage(record: JsonObject): boolean {
  const isThought = (part: Json): boolean =>
    isObject(part) && part.type === "reasoning" && typeof part.text === "string";
  const { content, usage, tool_calls } = record;
  return hasAiSdkTools(record) || (!usage && !tool_calls && Array.isArray(content) && content.some(isThought));
}

function hasClineMetrics(record: Json): boolean {
  return isObject(record) && isObject(record.metrics) && (isObject(record.metrics.tokens) || "modelInfo" in record);
}

function contentOf(part: Part): string | undefined {
  return part.type === "tool-call" ? part.id + part.arguments : part.text;
}

function callsOf({ tool_calls, function_call }: z.infer<typeof messageSchema>): Part[] {
  // The older `function_call` has no id: its result is known by the function's name.
  const calls = tool_calls ?? (function_call ? [{ id: function_call.name, function: function_call }] : []);
  return calls.map((call) => {
    const called: z.infer<typeof calledSchema> = call.function ?? call;
    return {
      type: "tool-call",
      id: call.id ?? "",
      name: called.name ?? "",
      arguments: argumentsText(called.arguments),
    };
  });
}

/** OpenAI's, Anthropic's and the AI SDK's messages share a reader, since a list may show which it is only at its first tool call. */
class MessageListReader implements FormatReader {
  private readonly entries: LogEntry[] = [];
  private readonly requests: Request[] = [];
  private readonly billed = new IdIndex();
  private wrapper: z.infer<typeof wrapperSchema> | undefined;
  private anthropic = false;
  private producer: "ai-sdk-messages" | "cline" | undefined;

  constructor(private readonly reading: Reading) {
    if (reading.exactContext && isClineHistory(reading.path)) this.producer = "cline";
  }

  add(record: JsonObject, line: number): void {
    const list = hasRole(record) ? undefined : listIn(record);
    if (list) this.unwrap(record, list);
    else if (hasRole(record)) this.message(record, line);
    else {
      refuseUnread(record, this.reading.exactContext);
      this.reading.unknown(record.type);
    }
  }

  finish(): History {
    const { entries, requests } = this;
    const costUsd = requests.length === 0 ? (this.wrapper?.info?.model_stats?.instance_cost ?? undefined) : undefined;
    const format = this.producer ?? (this.anthropic ? "anthropic-messages" : "openai-messages");
    return { format, entries, requests, costUsd };
  }

  private unwrap(record: JsonObject, list: readonly Json[]): void {
    const wrapper = parseEntry(wrapperSchema, record);
    this.reading.eachMessage(list, this.entries, (item, position) => {
      if (position === 1) this.open(wrapper, record, list);
      this.message(item, position);
    });
    if (this.requests.length === 0) this.reading.doubtUsageIn(record);
  }

  private open(wrapper: z.infer<typeof wrapperSchema>, record: JsonObject, list: readonly Json[]): void {
    this.wrapper = wrapper;
    const { system, model } = wrapper;
    const chatOnly = list.some((item) => CHAT_ROLES.has((item as JsonObject | null)?.role));
    this.anthropic = system != null || (/^claude/.test(model ?? "") && "max_tokens" in record && !chatOnly);
    if (system) this.entries.push(this.reading.input("system", 1, joinText(system)));
  }

  private message(record: Json, line: number): void {
    const { exactContext } = this.reading;
    refuseUnread(record, exactContext);
    if (exactContext && isObject(record) && isModelMessage(record)) {
      this.producer = "ai-sdk-messages";
      for (const said of AI_SDK_FORMAT.read([record], line)) this.entries.push(this.reading.said(said, line));
      return;
    }
    const message = parseEntry(messageSchema, record);
    if (Array.isArray(message.parts) && message.parts.some((part) => part?.toolInvocation ?? part?.toolCallId)) {
      throw new UnreadFormat("this format is not read: the AI SDK's messages, of which the first has no parts.");
    }
    const { role, content } = message;
    if (Array.isArray(content)) this.anthropic ||= content.some((block) => ANTHROPIC_BLOCKS.has(block.type));
    if (role === "assistant") {
      const thought: Part[] = message.reasoning_content ? [{ type: "reasoning", text: message.reasoning_content }] : [];
      const parts = [...thought, ...assistantParts(content), ...callsOf(message)];
      const turn = this.reading.turn(line, parts);
      if (exactContext && hasClineMetrics(record)) {
        this.producer = "cline";
        turn.request = billMetrics(record, this.reading);
        if (turn.request) this.requests.push(turn.request);
      } else attachReply(turn, this.bill(message, parts));
      this.entries.push(turn);
    } else if (role === "user") {
      const { results, text } = userContent(content, line, this.reading);
      for (const result of results) this.entries.push(result);
      const isInjected = message.origin === "host" || (this.producer === "cline" && !TYPED_IN_CLINE.test(text ?? ""));
      const kind = isInjected ? "injected" : "prompt";
      if (text !== undefined) this.entries.push(this.reading.attach(this.reading.input(kind, line, text), content));
    } else if (role === "tool" || role === "function") {
      const id = message.tool_call_id ?? message.tool_call_ids?.[0] ?? message.name ?? "";
      this.entries.push(
        this.reading.attach(this.reading.result(line, id, joinText(content), message.is_error), content),
      );
    } else if (role === "system" || role === "developer") {
      this.entries.push(this.reading.input("system", line, joinText(content)));
    } else if (role !== "exit") this.reading.unknown(`role/${role}`);
  }

  private bill(message: z.infer<typeof messageSchema>, parts: readonly Part[]): BilledReply {
    const { extra } = message;
    const response = (typeof extra?.response === "object" && extra.response) || message;
    const { id, model, service_tier, created } = response;
    const at = timeOf(created ?? message.timestamp);
    // OpenAI has the tier beside the usage.
    const usage = service_tier && response.usage ? { service_tier, ...(response.usage as object) } : response.usage;
    const reply = billReply(this.reading, usage, {
      model: model ?? this.wrapper?.model,
      at,
      // An application's own ids may just number the messages, so the reply itself is part of what identifies it.
      id: `${typeof id === "string" ? id : this.entries.length} ${at} ${parts.map(contentOf)}`,
    });
    for (const [index, request] of reply.requests.entries()) {
      // Zero is what mini-swe-agent writes for a model that it has no prices for.
      if (extra?.cost) request.cost = index === 0 ? extra.cost : 0;
      // A log can write one response twice.
      if (request.key === undefined || this.billed.get(request.key) !== undefined) continue;
      this.billed.set(request.key, this.requests.push(request));
    }
    return reply;
  }
}

export const messageList: Format = {
  title: "OpenAI-style messages, the AI SDK's ModelMessage lists, Anthropic Messages requests",
  recognises: (record) =>
    CHAT_ROLES.has(record.role) ||
    record.role === "user" ||
    record.role === "assistant" ||
    listIn(record) !== undefined,
  open: (reading) => new MessageListReader(reading),
};

import { LANGCHAIN_FORMAT, langChainFields } from "../../conversation/langchain-format.js";
import { isObject, type Json, type JsonObject, type Message } from "../../conversation/message.js";
import { totalOf } from "../../models/prices.js";
import { fieldsOf } from "../../wire/body.js";
import { attachReply, billReply } from "../api-usage.js";
import type { History, LogEntry, LoggedTurn, Request } from "../log.js";
import type { Format, FormatReader, Reading } from "../reading.js";
import { stringOf } from "../requests/any-messages.js";

const TYPES = new Set<unknown>(["human", "ai", "system", "tool"]);

function isMessage(value: Json | undefined): boolean {
  const { type, lc, id, data, content, role, uuid } = fieldsOf(value);
  if (lc === 1) return Array.isArray(id) && /Message(Chunk)?$/.test(stringOf(id.at(-1)) ?? "");
  return (
    TYPES.has(type) && role === undefined && uuid === undefined && (fieldsOf(data).content ?? content) !== undefined
  );
}

/** LangGraph keeps the list under `messages`, in a state, a thread's `values` or a checkpoint's `channel_values`. */
function listIn(record: JsonObject): Json[] | undefined {
  const { messages } = isObject(record.values ?? record.channel_values)
    ? fieldsOf(record.values ?? record.channel_values)
    : record;
  return Array.isArray(messages) && messages.some(isMessage) ? messages : undefined;
}

/** LangChain's messages, as JavaScript or Python stores them. */
class LangChainReader implements FormatReader {
  private readonly entries: LogEntry[] = [];
  private readonly requests = new Map<unknown, Request>();

  constructor(private readonly reading: Reading) {}

  add(record: JsonObject, line: number): void {
    const list = listIn(record);
    if (list) this.reading.eachMessage(list, this.entries, (message, position) => this.message(message, position));
    else this.message(record, line);
  }

  finish(): History {
    return { format: "langchain-messages", entries: this.entries, requests: [...this.requests.values()] };
  }

  private message(record: Json, line: number): void {
    for (const message of LANGCHAIN_FORMAT.read([record], line)) {
      const entry = this.reading.said(message, line);
      if (entry.kind === "turn") this.bill(entry, message, langChainFields(record) as JsonObject);
      this.entries.push(entry);
    }
  }

  private bill(turn: LoggedTurn, message: Message, { id, response_metadata, usage_metadata }: JsonObject): void {
    const { model_name, model, usage: own, token_usage } = fieldsOf(response_metadata);
    const counted = message.role === "assistant" && message.usage && totalOf(message.usage) > 0 && message.usage;
    const usage = counted
      ? {
          input_tokens: counted.uncachedInput,
          output_tokens: counted.output,
          cache_read_input_tokens: fieldsOf(usage_metadata).input_token_details ? counted.cacheRead : null,
          cache_creation_input_tokens: counted.cacheWrite,
          cache_creation: counted.cacheWrite > 0 ? fieldsOf(own).cache_creation : null,
        }
      : (own ?? token_usage);
    const reply = billReply(this.reading, usage, {
      model: stringOf(model_name ?? model),
      at: undefined,
      id: stringOf(id),
    });
    attachReply(turn, reply);
    for (const request of reply.requests) this.requests.set(request.key ?? request, request);
  }
}

export const langChain: Format = {
  title: "LangChain's messages",
  needsExactContext: true,
  recognises: (record) => isMessage(record) || listIn(record) !== undefined,
  open: (reading) => new LangChainReader(reading),
};

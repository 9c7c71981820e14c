import { z } from "zod";
import { type Json, type JsonObject, type Part, textOf } from "../../conversation/message.js";
import { totalOf } from "../../models/prices.js";
import { fromInclusiveInput } from "../../models/usage.js";
import { fieldsOf } from "../../wire/body.js";
import { hashOf } from "../id-index.js";
import type { History, LogEntry, Request, Said } from "../log.js";
import {
  argumentsText,
  tokensSchema as count,
  type Format,
  type FormatReader,
  parseEntry,
  type Reading,
  textSchema as text,
  timeOf,
} from "../reading.js";
import { listOf, messagesIn } from "../requests/any-messages.js";
import { checkTotal, usageParser } from "../usage-fields.js";

const json = z.custom<Json>().optional();
const parseTokens = usageParser(
  z.object({ input: count, output: count, cached: count, thoughts: count, tool: count, total: count }),
);
const messageSchema = z.object({
  id: z.string(),
  type: z.string(),
  timestamp: text,
  content: json,
  model: text,
  tokens: json,
  thoughts: z.array(z.object({ subject: text, description: text })).nullish(),
  toolCalls: z.array(z.object({ id: z.string(), name: z.string(), args: json, result: json, status: text })).nullish(),
});

/** They are shown to the user, and not sent to the model. */
const NOTICES = new Set(["info", "error", "warning"]);

/** Gemini CLI's chats: one document, or in newer versions lines, of which a later one replaces a message with its id. */
class GeminiReader implements FormatReader {
  private readonly messages = new Map<string, Said[]>();
  private readonly requests = new Map<string, Request>();
  private isSubAgent = false;

  constructor(private readonly reading: Reading) {}

  add(record: JsonObject, line: number): void {
    const { messages } = "$set" in record ? fieldsOf(record.$set) : record;
    this.isSubAgent ||= record.kind === "subagent";
    if (typeof record.$rewindTo === "string") this.rewind(record.$rewindTo);
    else if (Array.isArray(messages)) {
      const lineOf = (position: number): number => ("$set" in record ? line : position);
      if ("$set" in record) this.reading.changes.note("history-edited");
      this.reading.eachMessage(messages, [], (message, position) => this.message(message, lineOf(position)));
    } else if ("id" in record) this.message(record, line);
    else if (!("$set" in record || "sessionId" in record)) this.reading.unknown(Object.keys(record)[0]);
  }

  finish(): History {
    const entries: LogEntry[] = [...this.messages.values()].flat();
    return { format: "gemini-cli", entries, requests: [...this.requests.values()], isSubAgent: this.isSubAgent };
  }

  /** What was rewound stays in the bill. */
  private rewind(target: string): void {
    const ids = [...this.messages.keys()];
    for (const id of ids.slice(Math.max(0, ids.indexOf(target)))) this.messages.delete(id);
    this.reading.changes.note("history-edited");
  }

  private message(record: Json, line: number): void {
    const message = parseEntry(messageSchema, record);
    const { id, type, content = null } = message;
    if (type === "gemini") this.messages.set(id, this.reply(message, line));
    else if (type === "user") {
      // A result is read from its call, which holds it too.
      const said = messagesIn({ role: "user", parts: content }).filter(({ role }) => role === "user");
      const kind = (typed: string): "injected" | "prompt" =>
        /^(\/\w+(\s|$)|<session_context>)/.test(typed) ? "injected" : "prompt";
      this.messages.set(
        id,
        said.map(textOf).map((typed) => this.reading.input(kind(typed), line, typed)),
      );
    } else if (NOTICES.has(type)) this.messages.set(id, []);
    else this.reading.unknown(type);
  }

  private reply(message: z.infer<typeof messageSchema>, line: number): Said[] {
    const { thoughts, toolCalls, content } = message;
    const thought = (thoughts ?? []).map(({ subject, description }) => `${subject}: ${description}`).join("\n");
    const said = listOf(content)
      .map((part) => (typeof part === "string" ? part : !fieldsOf(part).thought && fieldsOf(part).text))
      .filter((part) => typeof part === "string")
      .join("");
    const parts: Part[] = [
      ...(thought ? [{ type: "reasoning", text: thought } as const] : []),
      ...(said ? [{ type: "text", text: said } as const] : []),
      ...(toolCalls ?? []).map(
        ({ id, name, args }): Part => ({ type: "tool-call", id, name, arguments: argumentsText(args) }),
      ),
    ];
    const turn = this.reading.turn(line, parts, this.bill(message));
    const [earlier] = this.messages.get(message.id) ?? [];
    turn.change = earlier?.kind === "turn" ? earlier.change : this.reading.changes.take();
    const results = (toolCalls ?? []).flatMap(({ id, result, status }) => {
      if (result == null) return [];
      const output = messagesIn({ role: "user", parts: result }).map(textOf).join("\n");
      return this.reading.result(line, id, output, status === "error" || status === "cancelled");
    });
    return [turn, ...results];
  }

  private bill({ id, tokens, model, timestamp }: z.infer<typeof messageSchema>): Request | undefined {
    if (tokens == null) return this.requests.get(id);
    const { input, output, cached, thoughts, tool, total } = parseTokens(tokens, this.reading);
    // The input includes the cached tokens, and the output leaves out the thoughts.
    const usage = fromInclusiveInput((input ?? 0) + (tool ?? 0), cached ?? 0, 0, (output ?? 0) + (thoughts ?? 0));
    checkTotal(this.reading, "tokens.total", total, totalOf(usage));
    if (totalOf(usage) > 0) {
      const key = hashOf(`${id} ${input}`);
      this.requests.set(id, { model: this.reading.model(model), at: timeOf(timestamp), usage, key });
    }
    return this.requests.get(id);
  }
}

export const gemini: Format = {
  title: "Gemini CLI",
  needsExactContext: true,
  recognises: (record) => "projectHash" in record && "sessionId" in record,
  open: (reading) => new GeminiReader(reading),
};

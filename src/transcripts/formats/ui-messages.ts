import { z } from "zod";
import { isObject, type Json, type JsonObject, type Part } from "../../conversation/message.js";
import type { History, LogEntry, Result } from "../log.js";
import { argumentsText, type Format, type FormatReader, parseEntry, type Reading, textSchema } from "../reading.js";

const unknown = z.unknown().optional();
const callShape = { toolCallId: textSchema, toolName: textSchema, state: textSchema };
const partSchema = z.object({
  ...callShape,
  type: z.string(),
  text: textSchema,
  input: unknown,
  output: unknown,
  errorText: textSchema,
  // Version 4 has these in their place.
  reasoning: textSchema,
  toolInvocation: z.object({ ...callShape, args: unknown, result: unknown }).nullish(),
});
const messageSchema = z.object({
  role: z.enum(["system", "user", "assistant"]),
  parts: z.array(partSchema),
  metadata: unknown,
});

type UiPart = z.infer<typeof partSchema>;

/** Parts that are for the screen, and that the SDK does not send to the model. */
const UNSEEN = /^(source|data-)/;

function isMessage(value: Json | undefined): boolean {
  if (!isObject(value) || typeof value.role !== "string" || !Array.isArray(value.parts)) return false;
  if (value.parts.length === 0) return !("content" in value);
  return value.parts.some((part) => isObject(part) && typeof part.type === "string");
}

function outputOf({ state, output, errorText, toolInvocation }: UiPart): string | undefined {
  if (toolInvocation) return toolInvocation.state === "result" ? argumentsText(toolInvocation.result) : undefined;
  if (state === "output-available") return argumentsText(output);
  if (state === "output-error") return errorText ?? "";
  return state === "output-denied" ? "The user denied this call." : undefined;
}

/** The AI SDK's `UIMessage`. Its schema has no usage, and marks no compaction. */
class UiMessagesReader implements FormatReader {
  private readonly entries: LogEntry[] = [];

  constructor(private readonly reading: Reading) {}

  add(record: JsonObject, line: number): void {
    if ("role" in record) this.message(record, line);
    else if (Array.isArray(record.messages)) {
      this.reading.eachMessage(record.messages, this.entries, (message, position) => this.message(message, position));
    } else this.reading.unknown(record.type);
  }

  finish(): History {
    return { format: "ai-sdk-ui-messages", entries: this.entries, requests: [] };
  }

  private message(record: Json, line: number): void {
    const { role, parts, metadata } = parseEntry(messageSchema, record);
    this.reading.doubtUsageIn(metadata as Json, "metadata.");
    this.reading.doubtUsageIn(record);
    const seen = parts.filter(({ type }) => !UNSEEN.test(type));
    if (role !== "assistant") {
      const text = seen.map((part) => part.text ?? `[${part.type}]`).join("\n");
      this.entries.push(this.reading.input(role === "user" ? "prompt" : "system", line, text));
      return;
    }
    let step: UiPart[] = [];
    for (const part of [...seen, { type: "step-start" }]) {
      if (part.type !== "step-start") step.push(part);
      else if (step.length > 0) {
        this.step(step, line);
        step = [];
      }
    }
  }

  /** A step is one response, and holds each call together with its result. */
  private step(parts: readonly UiPart[], line: number): void {
    const said: Part[] = [];
    const results: Result[] = [];
    for (const part of parts) {
      const { type, toolInvocation: older } = part;
      const id = (older ?? part).toolCallId;
      if (id != null) {
        const name = (older ?? part).toolName ?? type.replace(/^tool-/, "");
        said.push({ type: "tool-call", id, name, arguments: argumentsText(older?.args ?? part.input) });
        const output = outputOf(part);
        if (output !== undefined)
          results.push(this.reading.result(line, id, output, !older && part.state !== "output-available"));
      } else if (type === "text" || type === "reasoning") said.push({ type, text: part.text ?? part.reasoning ?? "" });
      else if (type === "file") said.push({ type: "text", text: "[file]" });
      else this.reading.unknown(`part/${type}`);
    }
    this.entries.push(this.reading.turn(line, said));
    for (const result of results) this.entries.push(result);
  }
}

export const uiMessages: Format = {
  title: "the AI SDK's UIMessage lists",
  recognises: (record) => isMessage(record) || (Array.isArray(record.messages) && record.messages.some(isMessage)),
  open: (reading) => new UiMessagesReader(reading),
};

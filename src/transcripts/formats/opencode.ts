import { z } from "zod";
import { isObject, type Json, type JsonObject, type Part } from "../../conversation/message.js";
import { totalOf } from "../../models/prices.js";
import { type History, isSaid, type LogEntry, type Request, type Result } from "../log.js";
import {
  argumentsText,
  type Format,
  type FormatReader,
  parseEntry,
  type Reading,
  textSchema,
  timeOf,
  tokensSchema,
} from "../reading.js";
import { checkTotal, usageParser } from "../usage-fields.js";
import { waitBetween } from "../wait.js";

const unknown = z.unknown().optional();
const flag = z.boolean().nullish();
const billedShape = { tokens: unknown, cost: tokensSchema };
const partSchema = z.object({
  ...billedShape,
  type: z.string(),
  text: textSchema,
  synthetic: flag,
  ignored: flag,
  auto: flag.catch(undefined),
  tail_start_id: textSchema,
  callID: textSchema,
  tool: textSchema,
  state: z
    .object({
      input: unknown,
      output: textSchema,
      error: textSchema,
      metadata: z.object({ sessionId: unknown }).nullish(),
      time: z.object({ compacted: tokensSchema }).nullish(),
    })
    .nullish(),
});
const messageSchema = z.object({
  info: z.object({
    ...billedShape,
    id: textSchema,
    role: z.enum(["user", "assistant"]),
    time: z.object({ created: tokensSchema, completed: tokensSchema.catch(undefined) }).nullish(),
    modelID: textSchema,
    providerID: textSchema.catch(undefined),
    agent: textSchema,
    variant: textSchema,
    // True on the reply that is a compaction's summary. On a user's message, it is a list of changed files.
    summary: unknown,
    error: unknown,
  }),
  parts: z.array(partSchema),
});
const parseTokens = usageParser(
  z.object({
    ...{ total: tokensSchema, input: tokensSchema, output: tokensSchema, reasoning: tokensSchema },
    cache: z.object({ read: tokensSchema, write: tokensSchema }).nullish(),
  }),
);

type Exported = z.infer<typeof messageSchema>;
type ExportedPart = Exported["parts"][number];

/** Known parts that add no text for the model. */
const UNSEEN = new Set(["step-start", "snapshot", "patch", "agent", "file", "subtask", "compaction", "retry"]);

function isMessage(value: Json | undefined): boolean {
  return isObject(value) && isObject(value.info) && "role" in value.info && Array.isArray(value.parts);
}

class OpencodeReader implements FormatReader {
  private readonly entries: LogEntry[] = [];
  private readonly requests: Request[] = [];
  private readonly subAgents = { started: new Set<string>(), logged: new Set<string>() };
  /** Where each message starts among the entries. */
  private readonly starts = new Map<string | null | undefined, number>();
  private keptFrom: number | undefined;
  private manual = false;
  private provider: string | undefined;
  /** The results that were cleared after the latest turn. */
  private cleared: { at: number; callId: string }[] = [];

  constructor(private readonly reading: Reading) {
    reading.marksPrunes = true;
  }

  add(record: JsonObject, line: number): void {
    if (isMessage(record)) this.message(record, line);
    else if (Array.isArray(record.messages)) {
      if (isObject(record.info) && typeof record.info.id === "string") this.subAgents.logged.add(record.info.id);
      this.reading.eachMessage(record.messages, this.entries, (message, position) => this.message(message, position));
    } else this.reading.unknown(record.type);
  }

  finish(): History {
    const { entries, requests, subAgents, provider } = this;
    return { format: "opencode", entries, requests, subAgents, provider };
  }

  private message(record: Json, line: number): void {
    const message = parseEntry(messageSchema, record);
    const { info, parts } = message;
    this.starts.set(info.id, this.entries.length);
    if (info.role === "assistant") {
      if (info.summary === true) this.compaction(message, line);
      else this.reply(message, line);
      return;
    }
    const request = parts.find((part) => part.type === "compaction");
    if (request) this.keptFrom = request.tail_start_id ? this.starts.get(request.tail_start_id) : undefined;
    if (request) this.manual = request.auto === false;
    const said = parts.filter((part) => part.type === "text" && !part.ignored);
    const typed = said.some((part) => !part.synthetic) || parts.some((part) => part.type === "file");
    if (said.length === 0 && !typed) return;
    this.entries.push(this.reading.input(typed ? "prompt" : "injected", line, said.map(({ text }) => text).join("\n")));
  }

  private compaction({ info, parts }: Exported, line: number): void {
    const steps = parts.filter((part) => part.type === "step-finish");
    const request = (steps.length > 0 ? steps : [info]).map((step) => this.bill(step, info)).at(-1);
    if (info.error) return;
    const text = parts.flatMap((part) => (part.type === "text" ? (part.text ?? []) : [])).join("\n");
    const summary = [this.reading.input("injected", line, text)];
    const kept = this.entries.slice(this.keptFrom ?? this.entries.length).filter(isSaid);
    const waitSeconds = waitBetween(timeOf(info.time?.created), timeOf(info.time?.completed));
    const context = [...summary, ...kept];
    this.entries.push({ kind: "compaction", line, summary, context, request, manual: this.manual, waitSeconds });
  }

  /** A message holds one response for each of its steps, and each call together with its result. */
  private reply({ info, parts }: Exported, line: number): void {
    const { changes } = this.reading;
    this.provider = info.providerID ?? this.provider;
    this.prune(info.time?.created ?? 0, line);
    changes.set("mode-changed", "agent", info.agent);
    changes.set("setting-changed", "variant", info.variant ?? "default");
    let step: ExportedPart[] = [];
    for (const part of parts) {
      if (part.type === "retry") changes.note("retry");
      if (part.type === "step-finish") {
        this.step(step, this.bill(part, info), false, line);
        step = [];
      } else if (["text", "reasoning", "tool"].includes(part.type)) step.push(part);
      else if (!UNSEEN.has(part.type)) this.reading.unknown(`part/${part.type}`);
    }
    const stepless = !parts.some((part) => part.type === "step-finish");
    if (stepless || step.length > 0) this.step(step, stepless ? this.bill(info, info) : undefined, !!info.error, line);
  }

  private step(parts: readonly ExportedPart[], request: Request | undefined, failed: boolean, line: number): void {
    const change = request && this.reading.changes.take();
    const results: Result[] = [];
    const said = parts.map(({ type, text, callID, tool, state }): Part => {
      if (type !== "tool") return { type: type === "text" ? "text" : "reasoning", text: text ?? "" };
      const id = callID ?? "";
      const output = state?.output ?? state?.error;
      if (output != null) results.push(this.reading.result(line, id, output, state?.output == null));
      if (state?.time?.compacted) this.cleared.push({ at: state.time.compacted, callId: id });
      if (tool === "task" && typeof state?.metadata?.sessionId === "string") {
        this.subAgents.started.add(state.metadata.sessionId);
        this.reading.changes.note("sub-agent");
      }
      return { type: "tool-call", id, name: tool ?? "", arguments: argumentsText(state?.input) };
    });
    this.entries.push({ ...this.reading.turn(line, said, request), failed, change });
    for (const result of results) this.entries.push(result);
  }

  private prune(now: number, line: number): void {
    const callIds = this.cleared.filter(({ at }) => at <= now).map(({ callId }) => callId);
    if (callIds.length === 0) return;
    this.cleared = this.cleared.filter(({ at }) => at > now);
    this.entries.push({ kind: "prune", line, callIds, savedTokens: undefined });
  }

  private bill({ tokens, cost }: Pick<ExportedPart, "tokens" | "cost">, info: Exported["info"]): Request | undefined {
    if (tokens == null) return undefined;
    const { total, input, output, reasoning, cache } = parseTokens(tokens, this.reading);
    const usage = {
      uncachedInput: input ?? 0,
      cacheRead: cache?.read ?? 0,
      cacheWrite: cache?.write ?? 0,
      output: output ?? 0,
    };
    // Older versions count reasoning inside the output and newer ones beside it. Only the total tells which.
    const beside = total ? total > totalOf(usage) : (reasoning ?? 0) > usage.output;
    if (beside) usage.output += reasoning ?? 0;
    else if (reasoning && !total)
      this.reading.doubt("without tokens.total, tokens.reasoning is taken to be inside the output");
    else if (reasoning && cost)
      this.reading.doubt("this version's cost charges tokens.reasoning twice, so it is too high");
    checkTotal(this.reading, "tokens.total", total, totalOf(usage));
    if (totalOf(usage) === 0) return undefined;
    // Zero is what it writes under a subscription, and for a model that it has no prices for.
    const request = {
      model: this.reading.model(info.modelID),
      at: timeOf(info.time?.created),
      usage,
      cost: cost || undefined,
    };
    this.requests.push(request);
    return request;
  }
}

export const opencode: Format = {
  title: "opencode exports",
  recognises: (record) => isMessage(record) || (Array.isArray(record.messages) && record.messages.some(isMessage)),
  open: (reading) => new OpencodeReader(reading),
};

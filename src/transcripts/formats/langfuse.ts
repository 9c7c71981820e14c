import { isObject, type Json, type JsonObject, type Message } from "../../conversation/message.js";
import { fieldsOf } from "../../wire/body.js";
import { billReply } from "../api-usage.js";
import type { History } from "../log.js";
import { type Format, type FormatReader, type Reading, timeOf } from "../reading.js";
import { decoded, listOf, replyIn, stringOf } from "../requests/any-messages.js";
import { asUsage, countIn, includesCached } from "../requests/counts.js";
import { MessagePool } from "../requests/pool.js";
import { Spans } from "../requests/spans.js";

const REMEDY =
  "Give each generation its whole prompt as `input`, and export the observations with their input and output.";
/** The first pattern that a key of `usageDetails` matches says what it counts. Integrations choose their own keys. */
const KEYS = [
  ["total", /^total(_?tokens)?$/i],
  ["write", /cache_?(creation|write)/i],
  ["read", /cache_?(read|hit)|cached/i],
  ["input", /^(input|prompt)(_?tokens)?$/i],
  ["output", /^(output|completion)(_?tokens)?$/i],
  ["moreInput", /^input_/],
  ["moreOutput", /^output_|reasoning|thought/i],
] as const;

function isObservation(value: Json | undefined): boolean {
  const { type, traceId, trace_id, startTime, start_time } = fieldsOf(value);
  return typeof type === "string" && (traceId ?? trace_id) !== undefined && (startTime ?? start_time) !== undefined;
}

/** Langfuse's blob exports write UTC without saying so. */
function timeIn(value: Json | undefined): number | undefined {
  return timeOf(typeof value === "string" ? value.replace(/^([\d-]+) ([\d:.]+)$/, "$1T$2Z") : value);
}

/** A download of one trace, an answer of the API, or an export of observations. */
class LangfuseReader implements FormatReader {
  private readonly spans: Spans;
  private readonly pool: MessagePool;
  private count = 0;

  constructor(private readonly reading: Reading) {
    this.spans = new Spans(reading, "langfuse");
    this.pool = new MessagePool(reading);
  }

  add(record: JsonObject): void {
    if (Array.isArray(record.data)) {
      for (const item of record.data.filter(isObject)) this.add(item);
      return;
    }
    const trace = isObject(record.trace) ? record.trace : record;
    // A download lists the observations twice, and those inside the trace lack their input and output.
    const observations = isObservation(record) ? [record] : listOf(record.observations ?? trace.observations);
    if (observations.length === 0) this.reading.unknown(record.type);
    for (const observation of observations.filter(isObject)) {
      this.reading.attempt("observation", ++this.count, () => this.observe(observation, stringOf(trace.sessionId)));
    }
  }

  finish(): History[] {
    return this.spans.finish(REMEDY);
  }

  private observe(logged: JsonObject, session: string | undefined): void {
    const trace = stringOf(logged.traceId ?? logged.trace_id);
    const id = `${trace} ${stringOf(logged.id) ?? this.count}`;
    const parent = stringOf(logged.parentObservationId ?? logged.parent_observation_id);
    this.spans.place(id, parent && `${trace} ${parent}`, stringOf(logged.sessionId ?? logged.session_id) ?? session);
    const usage = this.usage(logged);
    const isCall = logged.type === "GENERATION";
    if (!usage && (!isCall || logged.level === "ERROR")) return;
    if (!usage) this.reading.doubt("a generation has no usage, so the real bill is higher");
    const start = timeIn(logged.startTime ?? logged.start_time);
    const end = timeIn(logged.endTime ?? logged.end_time);
    const model = stringOf(logged.model ?? logged.providedModelName ?? logged.provided_model_name);
    const hasText = isCall && !this.pool.isFull;
    const reply = hasText ? replyIn(decoded(logged.output)) : undefined;
    this.spans.add({
      id,
      trace,
      start: start ?? 0,
      seconds: start && end ? (end - start) / 1000 : undefined,
      wraps: !isCall && logged.type !== "EMBEDDING",
      purpose: logged.type === "EMBEDDING" ? "aside" : undefined,
      bill: billReply(this.reading, usage, { model, at: start, id }),
      reply: reply && this.pool.message(reply),
      ...(hasText ? this.prompt(logged.input) : { messages: undefined }),
    });
  }

  private prompt(logged: Json | undefined): { messages: Message[] | undefined; tools?: string | undefined } {
    const input = decoded(logged);
    const fields = fieldsOf(input);
    const said = fields.messages ?? fields.contents ?? fields.input ?? fields.prompt ?? input;
    const isText = typeof said === "string" && said !== "" && !/^\s*[[{]/.test(said);
    const items = listOf(isText ? { role: "user", content: said } : said).flat();
    // LangChain's integration appends each tool's definition as a message.
    const isTool = (item: Json): boolean =>
      fieldsOf(item).role === "tool" && "function" in fieldsOf(fieldsOf(item).content);
    const tools = [...listOf(fields.tools), ...items.filter(isTool)];
    const messages = this.pool.list(items.filter((item) => !isTool(item)));
    const content = fields.system ?? fields.instructions;
    const system = (content && this.pool.list({ role: "system", content })) || [];
    return {
      messages: messages && system.concat(messages),
      tools: tools.length > 0 ? this.pool.text(JSON.stringify(tools)) : undefined,
    };
  }

  private usage(logged: JsonObject): JsonObject | undefined {
    const details = [logged.usageDetails, logged.usage_details, logged.usage]
      .map((value) => fieldsOf(decoded(value)))
      .find((fields) => Object.values(fields).some((count) => typeof count !== "object" && Number(count) > 0));
    if (!details || (details.unit ?? "TOKENS") !== "TOKENS") return undefined;
    const sums: Partial<Record<(typeof KEYS)[number][0], number>> = {};
    for (const name of Object.keys(details).filter((key) => key !== "unit")) {
      const [part] = KEYS.find(([, pattern]) => pattern.test(name)) ?? [];
      const count = countIn((key) => details[key], [name]) ?? 0;
      // An integration can give one figure under two names, or a whole beside its parts.
      if (part) sums[part] = part.startsWith("more") ? (sums[part] ?? 0) + count : Math.max(sums[part] ?? 0, count);
      else if (count > 0)
        this.reading.doubt(`the usage field ${name.slice(0, 80)} is not understood, so it adds nothing to the bill`);
    }
    const { input = 0, output = 0, read, write, total, moreInput = 0, moreOutput = 0 } = sums;
    // By Langfuse's rule no two keys overlap. A total of just the input and the output shows that these do.
    const overlap = total === input + output;
    const counts = {
      input: input + (overlap ? 0 : moreInput),
      output: output + (overlap ? 0 : moreOutput),
      read,
      write,
      total,
    };
    const inclusive = includesCached(counts, false) && Boolean(read || write);
    const cost = fieldsOf(decoded(logged.costDetails ?? logged.cost_details)).total ?? logged.calculatedTotalCost;
    // Langfuse prices each key, so with an overlap its cost counts the cached tokens twice.
    return { ...asUsage(counts, inclusive), ...(typeof cost === "number" && cost > 0 && !inclusive && { cost }) };
  }
}

function holdsObservations({ observations, trace }: JsonObject): boolean {
  return listOf(observations ?? fieldsOf(trace).observations).some(isObservation);
}

export const langfuse: Format = {
  title: "Langfuse's JSON exports",
  needsExactContext: true,
  recognises: (record) =>
    [record, ...listOf(record.data)].some((item) => isObservation(item) || holdsObservations(fieldsOf(item))),
  open: (reading) => new LangfuseReader(reading),
};

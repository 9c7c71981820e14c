import { isObject, type Json, type JsonObject } from "../../conversation/message.js";
import { InputError } from "../../errors.js";
import { fieldsOf } from "../../wire/body.js";
import { billReply } from "../api-usage.js";
import type { History } from "../log.js";
import { type Format, type FormatReader, type Reading, timeOf } from "../reading.js";
import { listOf, stringOf } from "../requests/any-messages.js";
import { MessagePool } from "../requests/pool.js";
import { Spans } from "../requests/spans.js";
import {
  type Attributes,
  attributesOf,
  NAMES,
  promptIn,
  replyOf,
  textIn,
  toolsIn,
  usageIn,
} from "./otlp-attributes.js";

const REMEDIES = {
  genAi:
    "To record them, set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY and OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental.",
  aiSdk: "To record them, set recordInputs and recordOutputs in the AI SDK's telemetry settings.",
  openInference: "To record them, unset OPENINFERENCE_HIDE_INPUTS and OPENINFERENCE_HIDE_INPUT_MESSAGES.",
  openLlmetry: "To record them, set TRACELOOP_TRACE_CONTENT=true.",
  cut: "They were cut short. Raise OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT and OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT.",
};
const WRAPPING_OPERATION =
  /^(invoke_agent|invoke_workflow|agent_step|execute_tool|chain|ai\.(generate|stream)(Text|Object))$/;
const CALL_KINDS = new Set<unknown>([undefined, "LLM", "EMBEDDING"]);
/** What OpenInference writes in place of a text that it was told to hide. */
const HIDDEN = "__REDACTED__";

function batchesIn(record: JsonObject): Json[] | undefined {
  // Tempo calls them batches, and Tempo's and Jaeger's APIs wrap them once more.
  const { resourceSpans, resource_spans, batches } = isObject(record.trace ?? record.result)
    ? fieldsOf(record.trace ?? record.result)
    : record;
  const list = resourceSpans ?? resource_spans ?? batches;
  if (!Array.isArray(list)) return undefined;
  return list !== batches || list.some((batch) => "resource" in fieldsOf(batch)) ? list : undefined;
}

function remedyFor(attributes: Attributes): string {
  if (attributes.has("ai.operationId")) return REMEDIES.aiSdk;
  if (attributes.has("openinference.span.kind")) return REMEDIES.openInference;
  return attributes.has("llm.request.type") ? REMEDIES.openLlmetry : REMEDIES.genAi;
}

/** OpenTelemetry's traces as OTLP JSON: one export, or one on each line. */
class OtlpReader implements FormatReader {
  private readonly spans: Spans;
  private readonly pool: MessagePool;
  private readonly remedies = new Set<string>();
  private count = 0;

  constructor(private readonly reading: Reading) {
    this.spans = new Spans(reading, "otlp");
    this.pool = new MessagePool(reading);
  }

  add(record: JsonObject): void {
    const batches = batchesIn(record);
    if (!batches) this.reading.unknown(Object.keys(record)[0]);
    for (const { scopeSpans, scope_spans, instrumentationLibrarySpans } of (batches ?? []).map(fieldsOf)) {
      for (const scope of listOf(scopeSpans ?? scope_spans ?? instrumentationLibrarySpans)) {
        for (const span of listOf(fieldsOf(scope).spans))
          this.reading.attempt("span", ++this.count, () => this.span(span));
      }
    }
  }

  finish(): History[] {
    return this.spans.finish([...this.remedies].join(" ") || REMEDIES.genAi);
  }

  private span(span: Json): void {
    if (!isObject(span)) throw new InputError("it is not a JSON object");
    const attributes = attributesOf(span.attributes);
    const trace = stringOf(span.traceId ?? span.trace_id);
    const id = `${trace} ${stringOf(span.spanId ?? span.span_id) ?? this.count}`;
    const parent = stringOf(span.parentSpanId ?? span.parent_span_id);
    this.spans.place(id, parent && `${trace} ${parent}`, textIn(attributes, NAMES.session));
    // Some versions of the conventions put the messages into events of the span.
    for (const event of listOf(span.events)) attributesOf(fieldsOf(event).attributes, attributes);
    const operation = textIn(attributes, ["ai.operationId", "gen_ai.operation.name"]) ?? "";
    const kind = attributes.get("openinference.span.kind");
    const wraps = WRAPPING_OPERATION.test(operation) || !CALL_KINDS.has(kind);
    const usage = usageIn(attributes);
    const { code } = fieldsOf(span.status);
    if (!usage && (wraps || code === 2 || code === "STATUS_CODE_ERROR")) return;
    const dropped = Boolean(span.droppedAttributesCount ?? span.dropped_attributes_count);
    const prompt = wraps || this.pool.isFull ? undefined : promptIn(attributes, this.pool, dropped);
    const messages = prompt === "cut" || prompt?.some(({ content }) => content === HIDDEN) ? undefined : prompt;
    if (!usage && !prompt) return;
    if (!usage) this.reading.doubt("a call has no usage, so the real bill is higher");
    const isEmbedding = kind === "EMBEDDING" || operation.includes("embed");
    if (!messages && !wraps && !isEmbedding) this.remedies.add(prompt === "cut" ? REMEDIES.cut : remedyFor(attributes));
    const [start, end] = [
      span.startTimeUnixNano ?? span.start_time_unix_nano,
      span.endTimeUnixNano ?? span.end_time_unix_nano,
    ].map(
      (nanoseconds) => Number(stringOf(nanoseconds) ?? (typeof nanoseconds === "number" && nanoseconds)) / 1e6 || 0,
    );
    const reply = messages && replyOf(attributes);
    this.spans.add({
      id,
      trace,
      start: start ?? 0,
      seconds: start && end ? (end - start) / 1000 : undefined,
      responseId: textIn(attributes, NAMES.responseId),
      wraps,
      purpose: isEmbedding ? "aside" : undefined,
      bill: billReply(this.reading, usage, { model: textIn(attributes, NAMES.model), at: timeOf(start || null), id }),
      messages,
      reply: reply && this.pool.message(reply),
      tools: messages && this.pool.text(toolsIn(attributes)),
    });
  }
}

export const otlp: Format = {
  title: "OpenTelemetry traces as OTLP JSON",
  needsExactContext: true,
  recognises: (record) => batchesIn(record) !== undefined,
  open: (reading) => new OtlpReader(reading),
};

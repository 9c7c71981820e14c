import { z } from "zod";
import { isObject, type Json, type JsonObject, type Part } from "../../conversation/message.js";
import { promptTokens } from "../../models/usage.js";
import { sum } from "../../stats/sum.js";
import { attachReply, type BilledReply, billReply } from "../api-usage.js";
import { joinText, textContentSchema } from "../blocks.js";
import { type Compaction, type History, isSaid, type LogEntry, type Request, type SubAgents } from "../log.js";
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
import { checkTotal } from "../usage-fields.js";

const fields = z.custom<JsonObject>(isObject, "expected an object").nullish();
const idsSchema = z.object({ trajectory_id: textSchema, session_id: textSchema });
const resultSchema = z.object({
  source_call_id: textSchema,
  content: textContentSchema,
  subagent_trajectory_ref: z.array(idsSchema).nullish(),
});
const stepSchema = z.object({
  source: z.enum(["system", "user", "agent"]),
  timestamp: textSchema,
  model_name: textSchema,
  reasoning_effort: z.unknown().optional(),
  message: textContentSchema,
  reasoning_content: textSchema,
  tool_calls: z
    .array(z.object({ tool_call_id: z.string(), function_name: z.string(), arguments: z.unknown().optional() }))
    .nullish(),
  observation: z.object({ results: z.array(resultSchema) }).nullish(),
  metrics: fields,
  is_copied_context: z.boolean().nullish(),
  llm_call_count: tokensSchema,
  extra: z.object({ context_management: z.object({ type: textSchema, boundary: textSchema }).nullish() }).nullish(),
});
const trajectorySchema = idsSchema.extend({
  agent: z.object({ model_name: textSchema }).nullish(),
  steps: z.array(z.custom<Json>()),
  final_metrics: z
    .object({
      total_prompt_tokens: tokensSchema,
      total_completion_tokens: tokensSchema,
      total_cached_tokens: tokensSchema,
      total_cost_usd: tokensSchema,
    })
    .nullish(),
  subagent_trajectories: z.array(z.custom<JsonObject>(isObject)).nullish(),
});

type AtifStep = z.infer<typeof stepSchema>;
type Trajectory = z.infer<typeof trajectorySchema>;

/** A step's metrics as an API's usage. Converters put the rest of the provider's usage under `extra`. */
function asUsage({ extra, cost_usd, prompt_token_ids, completion_token_ids, logprobs, ...counts }: JsonObject): object {
  const { cache_write_input_tokens: written, ...rest } = isObject(extra) ? extra : ({} as JsonObject);
  return { cache_creation_input_tokens: written, ...rest, ...counts, cost: cost_usd || undefined };
}

/** The Agent Trajectory Interchange Format, which Harbor writes. */
class AtifReader implements FormatReader {
  private readonly entries: LogEntry[] = [];
  private readonly requests: Request[] = [];
  private costUsd: number | undefined;
  /** A compaction whose summary is the next user step. */
  private awaitingSummary: Compaction | undefined;

  constructor(
    private readonly reading: Reading,
    private readonly subAgents: SubAgents = { started: new Set(), logged: new Set() },
  ) {}

  add(record: JsonObject): void {
    const trajectory = parseEntry(trajectorySchema, record);
    for (const id of [trajectory.trajectory_id, trajectory.session_id]) if (id) this.subAgents.logged.add(id);
    this.reading.eachMessage(trajectory.steps, this.entries, (step, position) => {
      const [parsed, start] = [parseEntry(stepSchema, step), this.entries.length];
      this.step(parsed, position, trajectory);
      if (!parsed.is_copied_context || !this.reading.exactContext) return;
      for (const entry of this.entries.slice(start)) if (isSaid(entry)) this.reading.inherited(entry);
    });
    const own = this.requests.length;
    for (const embedded of trajectory.subagent_trajectories ?? []) {
      const reader = new AtifReader(this.reading, this.subAgents);
      reader.add(embedded);
      for (const request of reader.requests) this.requests.push(request);
    }
    this.totals(trajectory, own);
  }

  finish(): History {
    const { entries, requests, costUsd, subAgents } = this;
    return { format: "atif", entries, requests, costUsd, subAgents };
  }

  private step(step: AtifStep, line: number, trajectory: Trajectory): void {
    const text = joinText(step.message);
    const results = step.observation?.results ?? [];
    const observed = results.filter(({ content }) => content != null);
    for (const { subagent_trajectory_ref: refs } of results) {
      for (const { trajectory_id, session_id } of refs ?? []) {
        const id = trajectory_id ?? session_id;
        if (id) this.subAgents.started.add(id);
      }
    }
    const management = step.extra?.context_management;
    if (management?.type === "compaction") {
      const summary = observed.map(({ content }) => this.reading.input("injected", line, joinText(content)));
      const request = this.bill(step, text, trajectory).request;
      const compaction: Compaction = { kind: "compaction", line, summary, context: summary, request };
      this.entries.push(compaction);
      this.awaitingSummary = summary.length === 0 ? compaction : undefined;
      return;
    }
    if (management) this.reading.changes.note("history-edited");
    if (step.source === "agent") this.reply(step, line, trajectory);
    else if (step.source === "user" && this.awaitingSummary) {
      this.awaitingSummary.summary.push(this.reading.input("injected", line, text));
    } else {
      const opening = this.entries.every(({ kind }) => kind === "system");
      this.entries.push(
        this.reading.input(step.source === "user" ? "prompt" : opening ? "system" : "injected", line, text),
      );
    }
    this.awaitingSummary = undefined;
    const [onlyCall] = step.tool_calls?.length === 1 && observed.length === 1 ? step.tool_calls : [];
    for (const { source_call_id, content } of observed) {
      const id = source_call_id ?? onlyCall?.tool_call_id;
      const output = joinText(content);
      this.entries.push(id ? this.reading.result(line, id, output) : this.reading.input("injected", line, output));
    }
  }

  private reply(step: AtifStep, line: number, trajectory: Trajectory): void {
    const parts: Part[] = step.reasoning_content ? [{ type: "reasoning", text: step.reasoning_content }] : [];
    if (step.message) parts.push({ type: "text", text: joinText(step.message) });
    for (const { tool_call_id: id, function_name: name, arguments: input } of step.tool_calls ?? []) {
      parts.push({ type: "tool-call", id, name, arguments: argumentsText(input) });
    }
    const turn = this.reading.turn(line, parts);
    this.reading.changes.set("setting-changed", "effort", step.reasoning_effort);
    turn.change = this.reading.changes.take();
    const reply = this.bill(step, parts, trajectory);
    // The sum of several calls is no prompt's size, so it would show misses that never were.
    if ((step.llm_call_count ?? 1) <= 1) attachReply(turn, reply);
    if (step.is_copied_context) turn.copy = true;
    this.entries.push(turn);
  }

  private bill(step: AtifStep, said: unknown, { agent }: Trajectory): BilledReply {
    const { metrics, timestamp, llm_call_count: calls } = step;
    const reply = billReply(this.reading, metrics && asUsage(metrics), {
      model: step.model_name ?? agent?.model_name,
      at: timeOf(timestamp),
      id: JSON.stringify([timestamp, said, metrics?.prompt_tokens, metrics?.completion_tokens]),
    });
    for (const request of step.is_copied_context ? [] : reply.requests) {
      if (calls && calls > 1) request.prompt = promptTokens(request.usage) / calls;
      this.requests.push(request);
    }
    return reply;
  }

  /** The totals are the bill where the steps have no usage, and else a check on it. */
  private totals({ final_metrics: totals, agent, session_id, steps }: Trajectory, own: number): void {
    if (!totals) return;
    const { total_prompt_tokens: prompt_tokens, total_completion_tokens: completion_tokens } = totals;
    if (this.requests.length > 0) {
      // Producers differ on whether the totals of tokens include the sub-agents.
      const check = (name: string, total: number | null | undefined, part: (request: Request) => number): void => {
        const parts = this.requests.map(part);
        if (total !== sum(parts.slice(0, own))) checkTotal(this.reading, `final_metrics.${name}`, total, sum(parts));
      };
      check("total_prompt_tokens", prompt_tokens, ({ usage }) => promptTokens(usage));
      check("total_completion_tokens", completion_tokens, ({ usage }) => usage.output);
      if (this.requests.every(({ cost }) => cost !== undefined)) {
        check("total_cost_usd", totals.total_cost_usd, ({ cost }) => Number(cost));
      }
      return;
    }
    this.costUsd = totals.total_cost_usd || undefined;
    const usage = { prompt_tokens, completion_tokens, cached_tokens: totals.total_cached_tokens, cost: this.costUsd };
    const id = JSON.stringify([session_id, steps.length, totals]);
    const turns = Math.max(1, this.entries.filter(({ kind }) => kind === "turn").length);
    for (const request of billReply(this.reading, usage, { model: agent?.model_name, at: undefined, id }).requests) {
      this.requests.push({ ...request, prompt: promptTokens(request.usage) / turns });
    }
  }
}

export const atif: Format = {
  title: "ATIF",
  recognises: ({ schema_version: version }) => typeof version === "string" && version.startsWith("ATIF"),
  open: (reading) => new AtifReader(reading),
};

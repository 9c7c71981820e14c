import { setTimeout } from "node:timers/promises";
import { type Api, type JsonObject, textOf } from "../conversation/message.js";
import { messageOf } from "../errors.js";
import type { Adapter, Operation, ParsedReply } from "./adapters/adapter.js";
import { chatAdapter } from "./adapters/chat.js";
import { messagesAdapter } from "./adapters/messages.js";
import { responsesAdapter } from "./adapters/responses.js";
import { type ApiUsage, type BilledPass, readPasses, reportedCost } from "./api-usage.js";
import { NEEDS_WORKSPACE, ProviderError } from "./classify.js";
import { headersVariable, keyVariable } from "./endpoint.js";
import {
  type Evidence,
  LONGEST_SUMMARY_HEADER,
  type Model,
  type ModelRequest,
  type NativeCompaction,
  PURPOSE_HEADER,
  REPLY_BUDGET_HEADER,
} from "./model.js";
import { isFault, ModelError } from "./model-error.js";
import { costOf } from "./prices.js";
import { makersName, type Profile } from "./profile.js";
import { redactorOf } from "./redact.js";
import { withTiers } from "./tiers.js";
import { type Attempt, type Connection, type Exchange, LONGEST_WAIT_MS, transportFor } from "./transport.js";
import { describeTruncation } from "./truncation.js";
import { addUsage, NO_USAGE, promptTokens } from "./usage.js";

const ADAPTERS: Record<Api, Adapter> = { chat: chatAdapter, responses: responsesAdapter, messages: messagesAdapter };
const DEFAULT_TIMEOUT_MS = 600_000;
const DEFAULT_RETRIES = 3;
const FIRST_WAIT_MS = 500;
const ERROR_TEXT_LIMIT = 600;

const pause = (ms: number, signal: AbortSignal | undefined): Promise<void> => setTimeout(ms, undefined, { signal });

export interface ModelSetup {
  id: string;
  profile: Profile;
  evidence: Evidence;
  connection: Connection;
}

/** The SDKs' own errors lose the cause (one says "timed out" for any refused connection), so the attempt is asked. */
function explain(error: unknown, { failure }: Attempt): ModelError {
  if (failure) return failure;
  if (error instanceof ModelError) return error;
  const streamed = (error as { error?: unknown }).error;
  if (streamed) return new ProviderError(undefined, JSON.stringify(streamed));
  return new ModelError("incomplete", `the reply could not be read (${messageOf(error)})`);
}

function adviceOn(error: ModelError, { provider }: Profile): string {
  if (NEEDS_WORKSPACE.test(error.message)) return ` Set ${headersVariable(provider)}="anthropic-workspace-id: ID".`;
  if (error.kind === "auth") return ` Check ${keyVariable(provider)}.`;
  return error instanceof ProviderError && error.unknownModel ? " Check the model's name and the base URL." : "";
}

function costOfReply(usage: ApiUsage, passes: BilledPass[], at: number, profile: Profile): number | null {
  const { prices, dialect } = profile;
  const reported = reportedCost(usage);
  // A gateway says 0 of a model whose price it does not know. OpenRouter has free ones.
  if (reported || (reported === 0 && dialect === "openrouter")) return reported;
  if (!prices) return null;
  const priced = passes.some((pass) => pass.tiers || pass.searches) ? withTiers(makersName(profile), prices) : prices;
  return passes.reduce((sum, pass) => sum + costOf(priced, pass.usage, { at, ...pass }), 0);
}

function withExtraFields(body: JsonObject, { body: extra }: Profile): JsonObject {
  if (!extra) return body;
  return Object.fromEntries(Object.entries({ ...body, ...extra }).filter(([name]) => extra[name] !== null));
}

/** The body that a model of this profile is sent for a request. */
export function requestBody(request: ModelRequest, profile: Profile): JsonObject {
  return withExtraFields(ADAPTERS[profile.api].complete.build(request, profile).body, profile);
}

function toReply(wire: ParsedReply, { startedAt, durationMs }: Exchange, profile: Profile): NativeCompaction {
  const message = { role: "assistant" as const, content: wire.content };
  const passes = readPasses(wire.usage);
  return {
    message,
    messages: wire.messages ?? [message],
    text: textOf(message),
    stop: wire.stop,
    ...(wire.refusalCategory && { refusalCategory: wire.refusalCategory }),
    usage: passes.map(({ usage }) => usage).reduce(addUsage, { ...NO_USAGE }),
    // Gemini leaves out a count that is zero.
    cacheReported: profile.dialect === "gemini" || passes.every((pass) => pass.cacheReported),
    costUsd: costOfReply(wire.usage, passes, startedAt, profile),
    reasoningDropped: wire.reasoningDropped ?? 0,
    startedAt,
    durationMs,
  };
}

/** A model behind one of the three wire APIs. */
export function createModel({ id, profile, evidence, connection }: ModelSetup): Model {
  const adapter = ADAPTERS[profile.api];
  const { timeoutMs = DEFAULT_TIMEOUT_MS, maxRetries = DEFAULT_RETRIES, sleep = pause, apiKey, keyHeader } = connection;
  const ownHeaders = {
    ...(apiKey && (keyHeader ? { [keyHeader]: apiKey } : adapter.authHeaders(apiKey, profile))),
    ...connection.headers,
  };
  const redactor = redactorOf([
    ["key", apiKey ?? ""],
    ...Object.entries(ownHeaders),
    ...new URLSearchParams(connection.query),
  ]);

  async function attemptCall(operation: Operation, request: ModelRequest, attempt: Attempt): Promise<NativeCompaction> {
    const { body, maxOutputTokens, headers: apiHeaders } = operation.build(request, profile);
    const betas = [apiHeaders?.["anthropic-beta"], connection.headers?.["anthropic-beta"]].filter(Boolean).join(",");
    const headers = {
      "content-type": "application/json",
      ...apiHeaders,
      ...ownHeaders,
      ...(betas && { "anthropic-beta": betas }),
      ...(connection.sendPurpose && request.purpose && { [PURPOSE_HEADER]: request.purpose }),
      ...(connection.sendPurpose &&
        request.longestSummary && { [LONGEST_SUMMARY_HEADER]: String(request.longestSummary) }),
      ...(connection.sendPurpose && request.thinkingRoom && { [REPLY_BUDGET_HEADER]: String(request.maxOutputTokens) }),
    };
    const fetch = transportFor(connection, { profile, headers, maxOutputTokens, redactor }, attempt);
    const wire = await operation.send(
      withExtraFields(body, profile),
      { baseURL: connection.baseUrl, fetch, timeout: timeoutMs, maxRetries },
      request.signal,
    );
    const reply = toReply(wire, attempt.exchange as Exchange, profile);
    attempt.reservation?.settle(reply);
    const truncation = describeTruncation(request.messages, promptTokens(reply.usage), profile);
    if (truncation) throw new ModelError("overflow", truncation);
    return reply;
  }

  async function call(
    operation: Operation,
    request: ModelRequest,
    retriesLeft = maxRetries,
  ): Promise<NativeCompaction> {
    const attempt: Attempt = {};
    try {
      const reply = await attemptCall(operation, request, attempt);
      connection.onExchange?.(attempt.exchange as Exchange);
      return reply;
    } catch (thrown) {
      const error = explain(thrown, attempt);
      if (error instanceof ProviderError && !error.mayBeBilled) attempt.reservation?.release();
      attempt.reservation?.forfeit();
      request.signal?.throwIfAborted();
      if (error.kind === "budget" || error.kind === "disk" || error.kind === "fixture-miss") throw error;
      const { exchange } = attempt;
      if (!isFault(error) && exchange)
        connection.onExchange?.({ ...exchange, response: redactor.error(exchange.response) });
      // The SDKs retry nothing that goes wrong after a 200.
      const transient = error instanceof ProviderError && error.transient;
      if (exchange?.status === 200 && retriesLeft > 0 && (transient || error.kind === "incomplete")) {
        const backOff = FIRST_WAIT_MS * 2 ** (maxRetries - retriesLeft);
        if (transient) await sleep(Math.min(error.waitMs ?? backOff, LONGEST_WAIT_MS), request.signal);
        return call(operation, request, retriesLeft - 1);
      }
      const text = redactor.error(error.message).slice(0, ERROR_TEXT_LIMIT);
      throw new ModelError(error.kind, `${id}: ${text}${adviceOn(error, profile)}`);
    }
  }

  const compact = profile.nativeCompaction ? adapter.compact : undefined;
  return {
    id,
    profile,
    evidence,
    complete: (request) => call(adapter.complete, request),
    ...(compact && { compact: (request: ModelRequest) => call(compact, request) }),
  };
}

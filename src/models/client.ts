import { type Api, textOf } from "../conversation/message.js";
import { messageOf } from "../errors.js";
import type { Adapter, Operation, ParsedReply } from "./adapters/adapter.js";
import { chatAdapter } from "./adapters/chat.js";
import { messagesAdapter } from "./adapters/messages.js";
import { responsesAdapter } from "./adapters/responses.js";
import { readPasses, reportedCost } from "./api-usage.js";
import { keyVariable } from "./endpoint.js";
import { type Evidence, type Model, type ModelRequest, type NativeCompaction, PURPOSE_HEADER } from "./model.js";
import { classifyError, isFault, ModelError } from "./model-error.js";
import { costOf } from "./prices.js";
import type { Profile } from "./profile.js";
import { redactError } from "./redact.js";
import { type Attempt, type Connection, type Exchange, transportFor } from "./transport.js";
import { describeTruncation } from "./truncation.js";
import { addUsage, NO_USAGE, promptTokens } from "./usage.js";

const ADAPTERS: Record<Api, Adapter> = { chat: chatAdapter, responses: responsesAdapter, messages: messagesAdapter };
const DEFAULT_TIMEOUT_MS = 600_000;
const DEFAULT_RETRIES = 3;
const ERROR_TEXT_LIMIT = 600;

export interface ModelSetup {
  id: string;
  profile: Profile;
  evidence: Evidence;
  connection: Connection;
}

/** The SDKs' own errors lose the cause (one says "timed out" for any refused connection), so the attempt is asked. */
function explain(error: unknown, { exchange, failure }: Attempt): ModelError {
  if (failure) return failure;
  if (error instanceof ModelError) return error;
  if (exchange && exchange.status >= 300) {
    return new ModelError(
      classifyError(exchange.status, exchange.response),
      `HTTP ${exchange.status} ${exchange.response}`,
    );
  }
  const streamed = (error as { error?: unknown }).error;
  if (!streamed) return new ModelError("incomplete", `the reply could not be read (${messageOf(error)})`);
  const text = JSON.stringify(streamed);
  return new ModelError(classifyError(undefined, text), text);
}

function toReply(wire: ParsedReply, { startedAt, durationMs }: Exchange, { prices }: Profile): NativeCompaction {
  const message = { role: "assistant" as const, content: wire.content };
  const passes = readPasses(wire.usage);
  return {
    message,
    messages: wire.messages ?? [message],
    text: textOf(message),
    stop: wire.stop,
    usage: passes.map(({ usage }) => usage).reduce(addUsage, { ...NO_USAGE }),
    cacheReported: passes.every((pass) => pass.cacheReported),
    costUsd:
      reportedCost(wire.usage) ??
      (prices &&
        passes.reduce((sum, { usage, longWrite }) => sum + costOf(prices, usage, { at: startedAt, longWrite }), 0)),
    reasoningDropped: wire.reasoningDropped ?? 0,
    startedAt,
    durationMs,
  };
}

/** A model behind one of the three wire APIs. */
export function createModel({ id, profile, evidence, connection }: ModelSetup): Model {
  const adapter = ADAPTERS[profile.api];
  const { timeoutMs = DEFAULT_TIMEOUT_MS, maxRetries = DEFAULT_RETRIES } = connection;

  async function attemptCall(operation: Operation, request: ModelRequest, attempt: Attempt): Promise<NativeCompaction> {
    const { body, maxOutputTokens, headers: apiHeaders } = operation.build(request, profile);
    const headers = {
      "content-type": "application/json",
      ...adapter.authHeaders(connection.apiKey, profile),
      ...apiHeaders,
      ...connection.headers,
      ...(connection.sendPurpose && request.purpose && { [PURPOSE_HEADER]: request.purpose }),
    };
    const fetch = transportFor(connection, { profile, headers, maxOutputTokens }, attempt);
    const wire = await operation.send(
      body,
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
      attempt.reservation?.forfeit();
      request.signal?.throwIfAborted();
      const error = explain(thrown, attempt);
      if (error.kind === "budget" || error.kind === "fixture-miss") throw error;
      if (!isFault(error) && attempt.exchange) connection.onExchange?.(attempt.exchange);
      // The SDKs retry nothing that goes wrong after a 200.
      const brokeMidReply =
        attempt.exchange?.status === 200 && (error.kind === "incomplete" || error.kind === "unavailable");
      if (brokeMidReply && retriesLeft > 0) return call(operation, request, retriesLeft - 1);
      const advice = error.kind === "auth" ? ` Check ${keyVariable(profile.provider)}.` : "";
      throw new ModelError(error.kind, `${id}: ${redactError(error.message).slice(0, ERROR_TEXT_LIMIT)}${advice}`);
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

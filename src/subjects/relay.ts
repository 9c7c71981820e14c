import type { CompactorInput } from "../compaction/compactor.js";
import { withPlaceholdersOnly } from "../conversation/attachments.js";
import { sharedPrefixLength } from "../conversation/compare.js";
import { type Api, systemPromptLength } from "../conversation/message.js";
import { countTokens } from "../conversation/tokens.js";
import { messageOf } from "../errors.js";
import type { ModelRequest, ReplyConstraints } from "../models/model.js";
import { BrokenStream, ModelError, type ModelErrorKind } from "../models/model-error.js";
import {
  fieldsOf,
  isCompactPath,
  outputBudgetOf,
  parseJson,
  replyConstraintsOf,
  triggersCompaction,
} from "../wire/body.js";
import { type DecodedRequest, decodeRequest } from "../wire/decode.js";
import { encodeBrokenStream, encodeError, encodeReply, type WireError } from "../wire/encode.js";
import { relayCompaction } from "./relay-compaction.js";
import { restoreOriginals } from "./restore.js";
import { StoredResponses } from "./stored-responses.js";

const DEFAULT_BUDGET = 4000;
/** The least that every API takes. */
const LEAST_BUDGET = 16;
const STATUS: Partial<Record<ModelErrorKind, number>> = { overflow: 400, refused: 400, auth: 401, quota: 402 };
const FORMAT_NOT_RECORDED =
  "This fixture was recorded when the gateway passed on no response format or forced tool. Record it again.";
const HISTORY_NOT_SENT =
  "Before generator 3, the gateway ignores previous_response_id, so the model did not see the earlier turns. Record with generator 3.";
const NO_JSON_MODE = "The Messages API takes a response format only with a schema, so this one was left out.";

/** The model's own client has done the retrying, and a retry here would be recorded as a second call. */
export function refuse(api: Api, error: WireError): Response {
  return encodeError(api, { ...error, headers: { "x-should-retry": "false" } });
}

export function asWireError(api: Api, error: unknown): WireError {
  const kind = error instanceof ModelError ? error.kind : "unavailable";
  const message = messageOf(error);
  if (kind !== "overflow") return { status: STATUS[kind] ?? 500, message };
  // Clients know an overflow by these words or by this code, whichever provider it came from.
  if (api === "messages") return { status: 400, message: `prompt is too long: ${message}` };
  return { status: 400, code: "context_length_exceeded", message: `Your input exceeds the context window: ${message}` };
}

type OwnRequest = Omit<ModelRequest, "maxOutputTokens"> & { maxOutputTokens: number | undefined };

function defaultBudget({ messages, tools }: OwnRequest, { window, target }: CompactorInput): number {
  const room = window - countTokens(messages, tools);
  return Math.max(LEAST_BUDGET, Math.floor(Math.min(DEFAULT_BUDGET, target / 2, room)));
}

/** What the fold's model is sent for a request that a compactor made through a client of its own. */
export function summaryRequest(api: Api, request: OwnRequest, input: CompactorInput): ModelRequest {
  const sent = input.placeholdersOnly ? request.messages.map(withPlaceholdersOnly) : request.messages;
  const messages = restoreOriginals(sent, input.messages);
  const repeatsContext = sharedPrefixLength(messages, input.messages) > systemPromptLength(input.messages);
  const { reasoning, cacheKey } = input.options;
  return {
    // A command is not told these settings, so it could not repeat them.
    ...(reasoning && { reasoning }),
    ...(repeatsContext && cacheKey && { cacheKey }),
    // OpenAI's clients count on automatic caching, and the model may be one that needs a marker.
    ...(repeatsContext && api !== "messages" && { cacheAfter: [messages.length - 1] }),
    ...request,
    messages,
    maxOutputTokens: request.maxOutputTokens ?? defaultBudget({ ...request, messages: sent }, input),
    ...(request.maxOutputTokens === undefined ? { gatewayBudget: true } : request.reasoning && { thinkingRoom: 0 }),
    purpose: "summary",
    relayed: true,
    signal: input.signal,
  };
}

/** A released fixture holds its requests without these fields. */
function constraintsOf({ body }: DecodedRequest, { model, firstGateway }: CompactorInput): ReplyConstraints {
  const constraints = replyConstraintsOf(body);
  const { responseFormat, forcedTool } = constraints;
  if (firstGateway && (responseFormat || forcedTool)) model.warn?.(FORMAT_NOT_RECORDED);
  else if (responseFormat && !responseFormat.schema && model.profile.api === "messages") model.warn?.(NO_JSON_MODE);
  return firstGateway ? {} : constraints;
}

/** Answers one request of a compactor's own client with the fold's model, whatever API that speaks. */
export async function relay(
  api: Api,
  text: string,
  input: CompactorInput,
  compactPath = false,
  stored?: StoredResponses,
): Promise<Response> {
  let decoded: DecodedRequest;
  try {
    decoded = decodeRequest(api, parseJson(text));
    if (stored) decoded = stored.continued(decoded);
    else if (decoded.body.previous_response_id) input.model.warn?.(HISTORY_NOT_SENT);
  } catch (error) {
    return refuse(api, { status: 400, message: messageOf(error) });
  }
  if (compactPath && input.firstGateway)
    return refuse(api, { status: 404, message: "This fixture is older than /v1/responses/compact. Record it again." });
  const own = { ...decoded.request, maxOutputTokens: outputBudgetOf(decoded.body) };
  const request = {
    ...summaryRequest(api, own, input),
    ...constraintsOf(decoded, input),
    ...(decoded.stream && { streamed: true }),
  };
  try {
    if (compactPath || (api === "messages" && decoded.body.compaction && !input.firstGateway))
      return await relayCompaction(decoded, input.model, request);
    // OpenAI answers a trigger by itself, in an ordinary call.
    const native = input.model.compact && input.model.profile.api === api;
    if (triggersCompaction(decoded.body) && !native && !input.plainGateway)
      return await relayCompaction(decoded, input.model, request);
    const reply = await input.model.complete(request);
    const id = api === "responses" ? stored?.keep(decoded, reply.message) : undefined;
    const streamUsage = fieldsOf(decoded.body.stream_options).include_usage === true;
    return encodeReply(api, reply, { model: decoded.model, stream: decoded.stream, streamUsage, id });
  } catch (error) {
    if (error instanceof BrokenStream && decoded.stream) return encodeBrokenStream(api, error, decoded.model);
    return refuse(api, asWireError(api, error));
  }
}

export function relayTo(input: CompactorInput): (api: Api, text: string, request: Request) => Promise<Response> {
  const stored = input.plainGateway ? undefined : new StoredResponses();
  return (api, text, { url }) => relay(api, text, input, isCompactPath(new URL(url).pathname), stored);
}

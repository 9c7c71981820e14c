import { setTimeout as sleep } from "node:timers/promises";
import { type Api, assistant, type JsonObject } from "../conversation/message.js";
import type { BrokenStream } from "../models/model-error.js";
import { NO_USAGE } from "../models/usage.js";
import { chatFormat } from "./chat-reply.js";
import { digest } from "./digest.js";
import { namedEvent, type ReplyFormat, type ReplyOptions, type ServedReply } from "./format.js";
import { messagesFormat } from "./messages-reply.js";
import { responsesFormat } from "./responses-reply.js";

const FORMATS: Record<Api, ReplyFormat> = { chat: chatFormat, responses: responsesFormat, messages: messagesFormat };

function eventStream(events: string | ReadableStream, more: Record<string, string> = {}): Response {
  const headers = { "content-type": "text/event-stream; charset=utf-8", "cache-control": "no-cache", ...more };
  return new Response(events, { headers });
}

export function encodeReply(api: Api, reply: ServedReply, options: ReplyOptions): Response {
  const envelope = { ...options, id: options.id ?? digest(JSON.stringify(reply.message)), at: options.at ?? 0 };
  if (!options.stream) return Response.json(FORMATS[api].whole(reply, envelope));
  return eventStream(FORMATS[api].stream(reply, envelope).join(""));
}

export interface WireError {
  status: number;
  message: string;
  /** By default, the type that the API gives to `status`. */
  type?: string;
  code?: string;
  param?: string;
  headers?: Record<string, string>;
}

const ANTHROPIC_TYPES: Record<number, string> = {
  401: "authentication_error",
  402: "billing_error",
  403: "permission_error",
  404: "not_found_error",
  413: "request_too_large",
  429: "rate_limit_error",
  529: "overloaded_error",
};

function errorBody(api: Api, { status, message, type, code, param }: WireError): JsonObject {
  const general = status < 500 ? "invalid_request_error" : api === "messages" ? "api_error" : "server_error";
  if (api !== "messages")
    return { error: { message, type: type ?? general, param: param ?? null, code: code ?? null } };
  const details: JsonObject = code ? { details: { error_code: code } } : {};
  const error = { type: type ?? ANTHROPIC_TYPES[status] ?? general, message, ...details };
  return { type: "error", error, request_id: null };
}

export function encodeError(api: Api, error: WireError): Response {
  return Response.json(errorBody(api, error), { status: error.status, headers: error.headers });
}

/** A client may discard what it has not yet read when the connection fails. */
const READ_WITHIN_MS = 100;

/** It promises one byte more than it sends, so that the client sees the connection end too soon. */
function dropped(text: string): Response {
  const bytes = new TextEncoder().encode(text);
  const body = new ReadableStream({
    start: (controller) => controller.enqueue(bytes),
    pull: (controller) => sleep(READ_WITHIN_MS).then(() => controller.close()),
  });
  return eventStream(body, { "content-length": String(bytes.length + 1), connection: "close" });
}

/** A stream that stops after its first piece of text. */
export function encodeBrokenStream(api: Api, { text, ending, message }: BrokenStream, model: string): Response {
  const reply = { message: assistant(text), stop: "end" as const, usage: NO_USAGE };
  const events = FORMATS[api].stream(reply, { model, stream: true, id: digest(text), at: 0 });
  const sent = events.slice(0, events.findIndex((event) => event.includes(JSON.stringify(text))) + 1);
  const body = errorBody(api, { status: 500, message });
  const errorEvents: Record<Api, string> = {
    // Some servers close a failed stream as they do a good one.
    chat: `data: ${JSON.stringify(body)}\n\ndata: [DONE]\n\n`,
    messages: namedEvent(body),
    responses: namedEvent({ type: "error", code: "server_error", message, param: null, sequence_number: sent.length }),
  };
  if (ending === "dropped") return dropped(sent.join(""));
  return eventStream(sent.join("") + (ending === "error" ? errorEvents[api] : ""));
}

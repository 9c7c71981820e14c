import { messageOf } from "../errors.js";
import type { SdkOptions } from "./adapters/adapter.js";
import type { Budget, Reservation } from "./budget.js";
import type { Fetch } from "./model.js";
import { classifyError, ModelError } from "./model-error.js";
import type { Profile } from "./profile.js";
import { redactError, redactKey } from "./redact.js";

/** One request and its whole response. */
export interface Exchange {
  /** Under the base URL, such as `chat/completions`. */
  endpoint: string;
  request: string;
  status: number;
  contentType: string;
  response: string;
  startedAt: number;
  durationMs: number;
}

export interface Connection {
  baseUrl: string;
  apiKey: string;
  /** May throw a `ModelError`, which ends the call with no retry. */
  fetch: Fetch;
  now(): number;
  headers?: Record<string, string>;
  /** For one attempt, up to the last byte of its response. */
  timeoutMs?: number;
  maxRetries?: number;
  budget?: Budget;
  /** Tell the server what each call is for. Only the simulator is told. */
  sendPurpose?: boolean;
  /** Gets each exchange that settled a call: a whole reply or a refusal, never an attempt that was retried. */
  onExchange?(exchange: Exchange): void;
}

/** A replayed response carries its recorded "startedAt,durationMs" here. */
export const TIMING_HEADER = "x-foldcheck-timing";
const ENDPOINT = /(?:chat\/completions|responses(?:\/compact)?|messages)$/;
const LONE_SURROGATE = /(?<!\\)((?:\\\\)*)\\ud[89a-f][0-9a-f]{2}/g;
const RETRY_HEADERS = ["retry-after", "retry-after-ms", "x-should-retry"];
const PIECE_BYTES = 4096;

export function endpointIn(url: string): string {
  return ENDPOINT.exec(url)?.[0] ?? "";
}

/** What the SDK's last attempt at a call came to. */
export interface Attempt {
  exchange?: Exchange;
  reservation?: Reservation;
  /** Why there is no exchange. */
  failure?: ModelError;
}

/** Anthropic's spend cap is a 429 like any other, except that it gives no time to retry. */
function isSpendCap({ status, headers }: Response, { dialect }: Profile): boolean {
  return dialect === "anthropic" && status === 429 && !RETRY_HEADERS.some((name) => headers.has(name));
}

/** After each event the SDKs copy the rest of the piece that it came in, so a long stream in one piece is quadratic. */
function inPieces(text: string): string | ReadableStream<Uint8Array> | null {
  if (text.length <= PIECE_BYTES) return text || null;
  const bytes = Buffer.from(text);
  return new ReadableStream({
    start(controller) {
      for (let at = 0; at < bytes.length; at += PIECE_BYTES) controller.enqueue(bytes.subarray(at, at + PIECE_BYTES));
      controller.close();
    },
  });
}

/**
 * The `fetch` that an SDK gets for one call. It sends only `headers`, so nothing that an SDK picks up from the
 * environment leaves the process. It reads each response to its end, so that the SDK's timeout and retries also
 * cover a stream that hangs or drops.
 */
export function transportFor(
  connection: Connection,
  call: { profile: Profile; headers: Record<string, string>; maxOutputTokens: number },
  attempt: Attempt,
): SdkOptions["fetch"] {
  const { profile, headers, maxOutputTokens } = call;

  async function exchange(url: string, init: RequestInit): Promise<Response> {
    const json = String(init.body);
    // Providers refuse half a surrogate pair, which text cut at a fixed length often ends in.
    const body = json.includes("\\ud") ? json.replace(LONE_SURROGATE, "$1\ufffd") : json;
    const reservation = await connection.budget?.reserve({
      profile,
      requestBytes: Buffer.byteLength(body),
      maxOutputTokens,
    });
    attempt.reservation = reservation;
    const sentAt = connection.now();
    // A redirect could carry the key to another address.
    const response = await connection.fetch(url, {
      method: "POST",
      body,
      headers,
      signal: init.signal,
      redirect: "manual",
    });
    const text = redactKey(await response.text(), connection.apiKey);
    if (!response.ok) reservation?.release();
    const [startedAt = sentAt, durationMs = connection.now() - sentAt] =
      response.headers.get(TIMING_HEADER)?.split(",").map(Number) ?? [];
    const { status } = response;
    const contentType = response.headers.get("content-type") ?? "application/json";
    const endpoint = endpointIn(url);
    attempt.exchange = {
      endpoint,
      request: body,
      status,
      contentType,
      response: response.ok ? text : redactError(text),
      startedAt,
      durationMs,
    };
    const passed = new Headers({ "content-type": contentType });
    for (const name of RETRY_HEADERS)
      if (response.headers.has(name)) passed.set(name, response.headers.get(name) ?? "");
    if (!response.ok && (isSpendCap(response, profile) || classifyError(status, text) !== "unavailable")) {
      passed.set("x-should-retry", "false");
    }
    return new Response(inPieces(attempt.exchange.response), { status, headers: passed });
  }

  return async (url, init = {}) => {
    Object.assign(attempt, { exchange: undefined, failure: undefined, reservation: undefined });
    try {
      return await exchange(String(url), init);
    } catch (error) {
      const cause = error instanceof Error && error.cause ? error.cause : error;
      if ((cause as NodeJS.ErrnoException).code === "ECONNREFUSED") attempt.reservation?.release();
      attempt.reservation?.forfeit();
      if (!(error instanceof ModelError)) {
        const why = init.signal?.aborted ? "timed out" : redactKey(messageOf(cause), connection.apiKey);
        attempt.failure = new ModelError(
          "unavailable",
          `no answer from ${new URL(connection.baseUrl).origin} (${why})`,
        );
        throw error;
      }
      attempt.failure = error;
      // Thrown from here, it would be retried as a connection error.
      return new Response("{}", { status: 400, headers: { "x-should-retry": "false" } });
    }
  };
}

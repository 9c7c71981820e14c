import { messageOf } from "../errors.js";
import type { SdkOptions } from "./adapters/adapter.js";
import type { Budget, Reservation } from "./budget.js";
import { ProviderError } from "./classify.js";
import type { Endpoint } from "./endpoint.js";
import { ModelError } from "./model-error.js";
import type { Profile } from "./profile.js";
import type { Redactor } from "./redact.js";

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

/** As much of a `Response` as a call reads. */
interface HttpAnswer {
  status: number;
  headers: { get(name: string): string | null };
  text(): Promise<string>;
}

/** `fetch` is one. */
export type Send = (
  url: string,
  init: {
    method: "POST";
    body: string;
    headers: Record<string, string>;
    signal?: AbortSignal | null;
    redirect: "manual";
  },
) => Promise<HttpAnswer>;

export interface Connection extends Endpoint {
  /** May throw a `ModelError`, which ends the call with no retry. */
  fetch: Send;
  now(): number;
  sleep?(ms: number, signal: AbortSignal | undefined): Promise<void>;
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
const NEVER_SENT = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E(HOST|NET)UNREACH|UND_ERR_CONNECT_TIMEOUT)$|CERT|^UNABLE_TO_/;
/** Of a wait that an error's text asks for. */
export const LONGEST_WAIT_MS = 60_000;
const PIECE_BYTES = 4096;

export function endpointIn(url: string): string {
  return ENDPOINT.exec(url)?.[0] ?? "";
}

/** What the SDK's last attempt at a call came to. */
export interface Attempt {
  exchange?: Exchange;
  reservation?: Reservation;
  /** Why there is no reply. */
  failure?: ModelError;
}

/** Anthropic's spend cap is a 429 like any other, except that it gives no time to retry. */
function isSpendCap({ status, headers }: HttpAnswer, { provider }: Profile): boolean {
  return provider === "anthropic" && status === 429 && !RETRY_HEADERS.some((name) => headers.get(name));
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
  call: { profile: Profile; headers: Record<string, string>; maxOutputTokens: number; redactor: Redactor },
  attempt: Attempt,
): SdkOptions["fetch"] {
  const { profile, headers, maxOutputTokens, redactor } = call;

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
    const response = await connection.fetch(url + (connection.query ?? ""), {
      method: "POST",
      body,
      headers,
      signal: init.signal,
      redirect: "manual",
    });
    const { status } = response;
    const ok = status < 300;
    if (!ok) reservation?.release();
    const text = await response.text();
    const [startedAt = sentAt, durationMs = connection.now() - sentAt] =
      response.headers.get(TIMING_HEADER)?.split(",").map(Number) ?? [];
    const contentType = response.headers.get("content-type") ?? "application/json";
    const endpoint = endpointIn(url);
    attempt.exchange = {
      endpoint,
      request: body,
      status,
      contentType,
      response: ok ? redactor.reply(text) : redactor.error(text),
      startedAt,
      durationMs,
    };
    const passed = new Headers({ "content-type": contentType });
    if (!ok) {
      for (const name of RETRY_HEADERS) {
        const value = response.headers.get(name);
        if (value) passed.set(name, value);
      }
      const failure = new ProviderError(
        status,
        attempt.exchange.response,
        isSpendCap(response, profile) ? "quota" : undefined,
      );
      attempt.failure = failure;
      if (!failure.transient) passed.set("x-should-retry", "false");
      else if (failure.waitMs && !passed.has("retry-after") && !passed.has("retry-after-ms"))
        passed.set("retry-after-ms", String(Math.min(failure.waitMs, LONGEST_WAIT_MS)));
    }
    return new Response(inPieces(attempt.exchange.response), { status, headers: passed });
  }

  return async (url, init = {}) => {
    Object.assign(attempt, { exchange: undefined, failure: undefined, reservation: undefined });
    try {
      return await exchange(String(url), init);
    } catch (error) {
      const cause = error instanceof Error && error.cause ? error.cause : error;
      if (NEVER_SENT.test(String((cause as NodeJS.ErrnoException | undefined)?.code))) attempt.reservation?.release();
      attempt.reservation?.forfeit();
      if (!(error instanceof ModelError)) {
        const why = init.signal?.aborted ? "timed out" : redactor.error(messageOf(cause));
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

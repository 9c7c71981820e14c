import { messageOf } from "../errors.js";
import type { Fetch } from "../models/model.js";
import { apiOfPath } from "../wire/body.js";
import { encodeError } from "../wire/encode.js";

/** Headers that describe one connection, or a body's framing on it. */
const HOP_HEADERS = ["host", "connection", "keep-alive", "transfer-encoding", "content-length", "upgrade", "expect"];

function without(headers: Headers, names: readonly string[]): Headers {
  return new Headers([...headers].filter(([name]) => !names.includes(name)));
}

/** Only the path and query come from the client, so no request can lead to another host. */
function upstreamUrl(upstream: URL, { pathname, search }: URL): URL {
  const base = upstream.pathname.replace(/\/$/, "");
  const url = new URL(upstream);
  url.pathname = base + (base.endsWith("/v1") ? pathname.replace(/^\/v1(?=\/)/, "") : pathname);
  url.search = search;
  return url;
}

/** Sends a request on as it came, key included, and returns the response while its body is still arriving. */
export async function forward(upstream: URL, request: Request, body: Uint8Array, fetch: Fetch): Promise<Response> {
  const url = new URL(request.url);
  try {
    const response = await fetch(upstreamUrl(upstream, url).href, {
      method: request.method,
      headers: without(request.headers, [...HOP_HEADERS, "accept-encoding"]),
      body: body.length > 0 ? body : undefined,
      signal: request.signal,
      // A redirect could carry the key to another address.
      redirect: "manual",
    });
    // fetch has already decoded the body.
    const headers = without(response.headers, [...HOP_HEADERS, "content-encoding"]);
    return new Response(response.body, { status: response.status, headers });
  } catch (error) {
    const why = messageOf(error instanceof Error && error.cause ? error.cause : error);
    const message = `foldcheck serve got no answer from ${upstream.origin} (${why}).`;
    return encodeError(apiOfPath(url.pathname) ?? "chat", { status: 502, message });
  }
}

/**
 * The same response, chunk by chunk as it comes. `onEnd` gets the text that passed. A body that broke off is left
 * open, for `onEnd` to cut the connection: the server would print a stack trace for a failed stream.
 */
export function tap(response: Response, onEnd: (text: string, whole: boolean) => void): Response {
  if (!response.body) {
    onEnd("", true);
    return response;
  }
  const chunks: Uint8Array[] = [];
  const { readable, writable } = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      chunks.push(chunk);
      controller.enqueue(chunk);
    },
  });
  const end = (whole: boolean) => (): void => onEnd(Buffer.concat(chunks).toString(), whole);
  response.body.pipeTo(writable, { preventAbort: true }).then(end(true), end(false));
  return new Response(readable, response);
}

import { randomUUID } from "node:crypto";
import type { CompactorInput } from "../compaction/compactor.js";
import { apiOfPath, isCompactPath } from "../wire/body.js";
import { listen, MAX_REQUEST_MIB, readBody } from "../wire/loopback.js";
import { refuse, relay } from "./relay.js";

/** Where a compactor's own client finds the summariser. It is valid for one fold. */
export interface Gateway {
  /** For a Chat Completions or Responses client. It ends in `/v1`. */
  openaiBaseUrl: string;
  anthropicBaseUrl: string;
  /** A throw-away key. */
  apiKey: string;
  /** The name to send as `model`. */
  model: string;
}

const ROUTES = "POST /v1/chat/completions, /v1/responses and /v1/messages";

async function answer(
  request: Request,
  body: Buffer | undefined,
  input: CompactorInput,
  apiKey: string,
): Promise<Response> {
  const { method, headers } = request;
  const { host, pathname } = new URL(request.url);
  const api = apiOfPath(pathname);
  if (!api || method !== "POST" || isCompactPath(pathname)) {
    return refuse(api ?? "chat", { status: 404, message: `The gateway has no ${pathname}. It serves ${ROUTES}.` });
  }
  if (headers.get("x-api-key") !== apiKey && headers.get("authorization") !== `Bearer ${apiKey}`) {
    return refuse(api, { status: 401, message: "Send the key that came with this fold's base URL." });
  }
  if (!body)
    return refuse(api, { status: 413, message: `The gateway takes requests of up to ${MAX_REQUEST_MIB} MiB.` });
  // Both differ in every run. Quoted in a prompt, as part of an error say, they would stop it from replaying.
  return relay(api, new TextDecoder().decode(body).replaceAll(host, "gateway").replaceAll(apiKey, "KEY"), input);
}

/** Serves `input.model` on a loopback port for as long as `use` runs. */
export async function withGateway<T>(input: CompactorInput, use: (gateway: Gateway) => T | Promise<T>): Promise<T> {
  const apiKey = `foldcheck-${randomUUID()}`;
  const { origin, close } = await listen(0, async (request, { incoming }) =>
    answer(request, await readBody(incoming), input, apiKey),
  );
  // A compactor that hangs never returns.
  input.signal.addEventListener("abort", close);
  try {
    const model = input.model.profile.name;
    return await use({ openaiBaseUrl: `${origin}/v1`, anthropicBaseUrl: origin, apiKey, model });
  } finally {
    input.signal.removeEventListener("abort", close);
    close();
  }
}

import type { HttpBindings } from "@hono/node-server";
import type { Api } from "../conversation/message.js";
import { InputError, messageOf } from "../errors.js";
import type { Credentials } from "../models/endpoint.js";
import { SIMULATED_HEADER } from "../models/model.js";
import { openNetwork } from "../models/network.js";
import { redactKey } from "../models/redact.js";
import { createSimulator } from "../simulator/simulator.js";
import { apiOfPath, parseBody, parseJson } from "../wire/body.js";
import { requestText } from "../wire/content-encoding.js";
import { digest } from "../wire/digest.js";
import { encodeError } from "../wire/encode.js";
import { type Loopback, listen, MAX_REQUEST_MIB, readBody } from "../wire/loopback.js";
import { profileOfName } from "./profile.js";
import { forward, tap } from "./upstream.js";
import { type Reported, readReported } from "./usage.js";
import { createWatcher, type Prediction, type WatchedRequest, type Watcher } from "./watcher.js";

const KEY_HEADERS = ["authorization", "x-api-key", "api-key"];
const KEY_SHAPE = /(?:\b|(?<=\\n))sk-[\w-]{16,}/g;

/** One request that has been answered. No text in it holds a key. */
export interface Served {
  number: number;
  method: string;
  path: string;
  status: number;
  model?: string;
  /** The profile whose rules made the prediction. */
  rules?: string;
  prediction?: Prediction;
  /** For a refused request, which is not billed: how it differs from the one before. */
  difference?: ReturnType<Watcher["compare"]>;
  /** Why a request that was answered has no prediction. */
  unread?: string;
  reported: Reported;
  /** Whether `reported` is the simulator's word, here or upstream. */
  simulated: boolean;
}

/** The bodies of a call to a model, without keys, and when it started and ended. */
export interface Exchanged {
  request: string;
  response: string;
  streamed: boolean;
  at: number;
  endedAt: number;
}

export interface ServeOptions {
  port: number;
  upstream?: URL;
  /** Holds the proxy variables, for `upstream`. */
  variables?: Credentials;
  /** Makes the simulated model think this long on every call, and refuse quoted reasoning. */
  thinkingTokens?: number;
  now(): number;
  onServed(served: Served, exchanged?: Exchanged): void;
}

/** Masked before the text is read or cut, since an excerpt could hold part of a key and no longer match it. */
function withoutKeys(text: string, headers: Headers): string {
  const keys = KEY_HEADERS.flatMap((name) => headers.get(name)?.split(" ").at(-1) ?? []);
  return keys.reduce(redactKey, text).replace(KEY_SHAPE, (key) => `[key ${digest(key).slice(0, 4)}]`);
}

/** Never throws: traffic must pass even when it cannot be explained. */
function analyse(
  watcher: Watcher,
  sent: Pick<WatchedRequest, "api" | "number" | "at"> & { text: string },
  accepted: boolean,
): Partial<Served> {
  try {
    const body = parseBody(sent.api, parseJson(sent.text));
    const { model } = body;
    if (body.previous_response_id) return { model, unread: "previous_response_id keeps the prompt on the server." };
    const profile = profileOfName(model, sent.api);
    const request = { ...sent, body, profile };
    if (!accepted) return { model, difference: watcher.compare(request) };
    return { model, rules: profile.cacheRules, prediction: watcher.send(request) };
  } catch (error) {
    return accepted ? { unread: messageOf(error) } : {};
  }
}

async function handler(options: ServeOptions): Promise<(request: Request, env: HttpBindings) => Promise<Response>> {
  const { upstream, now, onServed, variables = {}, thinkingTokens: tokens } = options;
  const network = upstream && (await openNetwork(variables, { baseUrl: upstream.href, local: true }));
  const thinking = tokens ? { tokens, refusesQuotes: true } : undefined;
  const simulator = createSimulator({ profileFor: profileOfName, now, thinking });
  const watcher = createWatcher();
  let count = 0;

  async function answer(
    request: Request,
    api: Api,
    bytes: Buffer | undefined,
    text: string | InputError,
  ): Promise<Response> {
    const { method, url, headers } = request;
    const message = `foldcheck serve takes requests of up to ${MAX_REQUEST_MIB} MiB.`;
    if (!bytes) return encodeError(api, { status: 413, message });
    if (upstream && network) return forward(upstream, request, bytes, network.fetch);
    if (text instanceof InputError) return encodeError(api, { status: 400, message: text.message });
    return simulator(new Request(url, { method, headers, body: method === "POST" ? text : undefined }));
  }

  return async (request, { incoming, outgoing }) => {
    const { method, headers } = request;
    const { pathname } = new URL(request.url);
    const api = method === "POST" ? apiOfPath(pathname) : undefined;
    const [number, at] = [++count, now()];
    const bytes = await readBody(incoming);
    const body = bytes ? requestText(bytes, headers) : "";
    const response = await answer(request, api ?? "chat", bytes, body);
    if (!upstream) response.headers.set(SIMULATED_HEADER, "1");

    const sent = api && bytes && typeof body === "string" && { api, number, at, text: withoutKeys(body, headers) };
    const found = sent
      ? analyse(watcher, sent, response.ok)
      : { ...(body instanceof InputError && { unread: body.message }) };
    const streamed = response.headers.get("content-type")?.includes("event-stream") ?? false;
    const simulated = response.headers.has(SIMULATED_HEADER);
    return tap(response, (text, whole) => {
      const answered = withoutKeys(text, headers);
      const { reply, outputTokens = 0, ...reported } = readReported(answered, streamed);
      watcher.answered(number, { text: reply, tokens: outputTokens });
      if (!whole) {
        reported.error ??= "The response was cut off.";
        outgoing.destroy();
      }
      // The simulator also knows its own output, which DeepSeek stores. Print what the agent was told.
      if (!upstream && found.prediction && reported.cacheRead !== undefined) Object.assign(found.prediction, reported);
      const path = withoutKeys(pathname, headers);
      const exchanged = sent ? { request: sent.text, response: answered, streamed, at, endedAt: now() } : undefined;
      onServed({ number, method, path, status: response.status, ...found, reported, simulated }, exchanged);
    });
  };
}

/** The simulator, or a pass-through to `upstream`, on a loopback port. */
export async function serve(options: ServeOptions): Promise<Loopback> {
  return listen(options.port, await handler(options)).catch((error: NodeJS.ErrnoException) => {
    throw new InputError(`Cannot listen on port ${options.port} (${error.code}). Choose another with --port.`);
  });
}

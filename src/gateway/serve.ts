import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener, type HttpBindings } from "@hono/node-server";
import { type Context, Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { InputError, messageOf } from "../errors.js";
import { SIMULATED_HEADER } from "../models/model.js";
import { redactKey } from "../models/redact.js";
import { digest } from "../simulator/digest.js";
import { createSimulator } from "../simulator/simulator.js";
import { createWatcher, type Prediction, type WatchedRequest, type Watcher } from "../simulator/watcher.js";
import { apiOfPath, parseBody, parseJson } from "../simulator/wire/body.js";
import { encodeError } from "../simulator/wire/encode.js";
import { profileOfName } from "./serve-profile.js";
import { forward, tap } from "./serve-upstream.js";
import { type Reported, readReported } from "./serve-usage.js";

/** Anthropic's own limit, and about eight windows of a million tokens. */
const MAX_REQUEST_MIB = 32;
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

export interface ServeOptions {
  port: number;
  upstream?: URL;
  now(): number;
  onServed(served: Served): void;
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

type Bound = { Bindings: HttpBindings };

function routes({ upstream, now, onServed }: ServeOptions): Hono<Bound> {
  const simulator = createSimulator({ profileFor: profileOfName, now });
  const watcher = createWatcher();
  let count = 0;

  function observe(
    { req, env }: Context<Bound>,
    response: Response,
    found: Partial<Served> & { number: number },
  ): Response {
    const { method, url, headers } = req.raw;
    const path = withoutKeys(new URL(url).pathname, headers);
    if (!upstream) response.headers.set(SIMULATED_HEADER, "1");
    const streamed = response.headers.get("content-type")?.includes("event-stream") ?? false;
    const simulated = response.headers.has(SIMULATED_HEADER);
    return tap(response, (text, whole) => {
      const reported = readReported(apiOfPath(path) ?? "chat", withoutKeys(text, headers), streamed);
      if (!whole) {
        reported.error ??= "The response was cut off.";
        env.outgoing.destroy();
      }
      onServed({ method, path, status: response.status, ...found, reported, simulated });
    });
  }

  function tooLarge(context: Context<Bound>): Response {
    const message = `foldcheck serve takes requests of up to ${MAX_REQUEST_MIB} MiB.`;
    return observe(context, encodeError(apiOfPath(context.req.path) ?? "chat", { status: 413, message }), {
      number: ++count,
    });
  }

  return new Hono<Bound>()
    .use(bodyLimit({ maxSize: MAX_REQUEST_MIB * 2 ** 20, onError: tooLarge }))
    .all("*", async (context) => {
      const { req } = context;
      const { method, url, headers } = req.raw;
      const [number, at] = [++count, now()];
      const bytes = Buffer.from(await req.arrayBuffer());
      const response = await (upstream
        ? forward(upstream, req.raw, bytes)
        : simulator(new Request(url, { method, headers, body: method === "POST" ? bytes : undefined })));
      const api = method === "POST" ? apiOfPath(req.path) : undefined;
      const found =
        api && analyse(watcher, { api, number, at, text: withoutKeys(bytes.toString(), headers) }, response.ok);
      return observe(context, response, { number, ...found });
    });
}

/** The simulator, or a pass-through to `upstream`, on a loopback port. */
export async function serve(options: ServeOptions): Promise<{ origin: string; close(): void }> {
  const listener = getRequestListener(routes(options).fetch, { overrideGlobalObjects: false });
  const server = createServer(listener).listen(options.port, "127.0.0.1");
  await once(server, "listening").catch((error: NodeJS.ErrnoException) => {
    throw new InputError(`Cannot listen on port ${options.port} (${error.code}). Choose another with --port.`);
  });
  return {
    origin: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close: () => server.close().closeAllConnections(),
  };
}

import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import type { CompactorInput } from "../compaction/compactor.js";
import { apiOfPath, isCompactPath } from "../simulator/wire/body.js";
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

const MAX_REQUEST_MIB = 64;
const ROUTES = "POST /v1/chat/completions, /v1/responses and /v1/messages";

function routes(input: CompactorInput, host: string, apiKey: string): Hono {
  const tooLarge = { status: 413, message: `The gateway takes requests of up to ${MAX_REQUEST_MIB} MiB.` };
  return new Hono()
    .use(bodyLimit({ maxSize: MAX_REQUEST_MIB * 2 ** 20, onError: () => refuse("chat", tooLarge) }))
    .all("*", async ({ req }) => {
      const api = apiOfPath(req.path);
      if (!api || req.method !== "POST" || isCompactPath(req.path)) {
        return refuse("chat", { status: 404, message: `The gateway has no ${req.path}. It serves ${ROUTES}.` });
      }
      if (req.header("x-api-key") !== apiKey && req.header("authorization") !== `Bearer ${apiKey}`) {
        return refuse(api, { status: 401, message: "Send the key that came with this fold's base URL." });
      }
      // Both differ in every run. Quoted in a prompt, as part of an error say, they would stop it from replaying.
      return relay(api, (await req.text()).replaceAll(host, "gateway").replaceAll(apiKey, "KEY"), input);
    });
}

/** Serves `input.model` on a loopback port for as long as `use` runs. */
export async function withGateway<T>(input: CompactorInput, use: (gateway: Gateway) => T | Promise<T>): Promise<T> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  const apiKey = `foldcheck-${randomUUID()}`;
  server.on("request", getRequestListener(routes(input, host, apiKey).fetch, { overrideGlobalObjects: false }));
  const close = (): void => server.close().closeAllConnections();
  // A compactor that hangs never returns.
  input.signal.addEventListener("abort", close);
  try {
    const origin = `http://${host}`;
    return await use({
      openaiBaseUrl: `${origin}/v1`,
      anthropicBaseUrl: origin,
      apiKey,
      model: input.model.profile.name,
    });
  } finally {
    input.signal.removeEventListener("abort", close);
    close();
  }
}

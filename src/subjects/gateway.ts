import { randomUUID } from "node:crypto";
import { type Compactor, type CompactorInput, named } from "../compaction/compactor.js";
import type { Api } from "../conversation/message.js";
import { countTokens } from "../conversation/tokens.js";
import { apiOfPath } from "../wire/body.js";
import { requestText } from "../wire/content-encoding.js";
import { type Loopback, listen, MAX_REQUEST_MIB, readBody } from "../wire/loopback.js";
import { answerSideRoute, type SideRoutes } from "../wire/side-routes.js";
import { refuse, relayTo } from "./relay.js";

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

const ROUTES = "POST /v1/chat/completions, /v1/responses, /v1/responses/compact and /v1/messages";

/** Answers a request that has a route and the key. `text` is its body. */
export type GatewayHandler = (api: Api, text: string, request: Request) => Promise<Response>;

async function answer(
  request: Request,
  body: Buffer | undefined,
  handle: GatewayHandler,
  apiKey: string,
  sideRoutes: SideRoutes | undefined,
): Promise<Response> {
  const { method, headers } = request;
  const { host, pathname } = new URL(request.url);
  const api = apiOfPath(pathname);
  const text = body ? requestText(body, headers) : "";
  const hasKey = headers.get("x-api-key") === apiKey || headers.get("authorization") === `Bearer ${apiKey}`;
  const aside = sideRoutes && hasKey && typeof text === "string" && answerSideRoute(request, text, sideRoutes);
  if (aside) return aside;
  if (!api || method !== "POST") {
    return refuse(api ?? "chat", { status: 404, message: `The gateway has no ${pathname}. It serves ${ROUTES}.` });
  }
  if (!hasKey) {
    return refuse(api, { status: 401, message: "Send the key that came with this fold's base URL." });
  }
  if (!body)
    return refuse(api, { status: 413, message: `The gateway takes requests of up to ${MAX_REQUEST_MIB} MiB.` });
  if (typeof text !== "string") return refuse(api, { status: 400, message: text.message });
  // Both differ in every run. Quoted in a prompt, as part of an error say, they would stop it from replaying.
  return handle(api, text.replaceAll(host, "gateway").replaceAll(apiKey, "KEY"), request);
}

export async function openGateway(
  model: string,
  handle: GatewayHandler,
  { plainGateway }: Pick<CompactorInput, "plainGateway"> = {},
): Promise<{ gateway: Gateway } & Omit<Loopback, "origin">> {
  const apiKey = `foldcheck-${randomUUID()}`;
  const sideRoutes: SideRoutes = {
    models: [model],
    count: ({ request }) => countTokens(request.messages, request.tools),
  };
  const { origin, ...server } = await listen(0, async (request, { incoming }) =>
    answer(request, await readBody(incoming), handle, apiKey, plainGateway ? undefined : sideRoutes),
  );
  return { gateway: { openaiBaseUrl: `${origin}/v1`, anthropicBaseUrl: origin, apiKey, model }, ...server };
}

/** Serves `input.model` on a loopback port for as long as `use` runs. */
export async function withGateway<T>(input: CompactorInput, use: (gateway: Gateway) => T | Promise<T>): Promise<T> {
  const { gateway, close } = await openGateway(input.model.profile.name, relayTo(input), input);
  // A compactor that hangs never returns.
  input.signal.addEventListener("abort", close);
  try {
    return await use(gateway);
  } finally {
    input.signal.removeEventListener("abort", close);
    close();
  }
}

/** A compactor that calls its summariser with a client of its own, built on each call from `gateway`. */
export function withOwnClient(compact: (input: CompactorInput, gateway: Gateway) => ReturnType<Compactor>): Compactor {
  return named(compact.name, (input) => withGateway(input, (gateway) => compact(input, gateway)));
}

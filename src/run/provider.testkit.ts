import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { NEWEST_GENERATOR } from "../generators/generators.js";
import { scriptedModel } from "../models/scripted.testkit.js";
import { oracle } from "../scenarios/oracle.testkit.js";
import { apiOfPath } from "../wire/body.js";
import { decodeRequest } from "../wire/decode.js";
import { encodeReply } from "../wire/encode.js";

/**
 * A provider on loopback, for all three APIs, that answers as `script` does, by default the oracle.
 * `intercept` may answer a call in its place, by returning true.
 */
export async function provider(
  intercept = (_call) => false,
  script = oracle({ generator: NEWEST_GENERATOR, plan: NEWEST_GENERATOR.sizes.small.growth }),
) {
  const mind = scriptedModel(script);
  const calls = [];
  const server = createServer(async (incoming, response) => {
    const api = apiOfPath(incoming.url);
    if (!api) return response.writeHead(404).end();
    const body = await text(incoming);
    const { model, stream, request } = decodeRequest(api, JSON.parse(body));
    const encoded = encodeReply(api, await mind.complete(request), { model, stream });
    const call = { index: calls.length, body, headers: incoming.headers, response, reply: await encoded.text() };
    calls.push(call);
    response.setHeader("content-type", encoded.headers.get("content-type"));
    response.setHeader("set-cookie", "session=MARKER-cookie");
    if (!intercept(call)) response.end(call.reply);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}/v1`;
  return { url, calls, local: { LIVE: "1", MODELS: "local/oracle", LOCAL_BASE_URL: url } };
}

/** The nonce of each arm and control that a list of calls belongs to. */
export function noncesOf(calls) {
  return new Set(calls.flatMap(({ body }) => /Session (\d{12})/.exec(body)?.[1] ?? []));
}

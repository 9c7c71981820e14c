import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener, type HttpBindings } from "@hono/node-server";

/** Anthropic's own limit, and about eight windows of a million tokens. */
export const MAX_REQUEST_MIB = 32;

export interface Loopback {
  origin: string;
  close(): void;
  /** Lets this process end while the server is still open. */
  unref(): void;
}

/** The body, or nothing if it is over the limit. The excess is read and dropped, so that the client sees the refusal. */
export async function readBody(incoming: IncomingMessage): Promise<Buffer | undefined> {
  const limit = MAX_REQUEST_MIB * 2 ** 20;
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of incoming as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size <= limit) chunks.push(chunk);
  }
  return size <= limit ? Buffer.concat(chunks) : undefined;
}

/** Codex falls back to HTTP at once on this status. On any other, it first tries five times more. */
function refuseWebSocket({ headers }: Request): Response | undefined {
  if (headers.get("upgrade")?.toLowerCase() !== "websocket") return undefined;
  return Response.json({ error: { message: "foldcheck serves no WebSocket. Use HTTP." } }, { status: 426 });
}

/** Serves `handle` on 127.0.0.1. Port 0 takes a free one. */
export async function listen(
  port: number,
  handle: (request: Request, env: HttpBindings) => Promise<Response>,
): Promise<Loopback> {
  const listener = getRequestListener(
    (request, env) => refuseWebSocket(request) ?? handle(request, env as HttpBindings),
    { overrideGlobalObjects: false },
  );
  const server = createServer(listener).listen(port, "127.0.0.1");
  await once(server, "listening");
  return {
    origin: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close: () => server.close().closeAllConnections(),
    unref: () => server.unref().on("connection", (socket) => socket.unref()),
  };
}

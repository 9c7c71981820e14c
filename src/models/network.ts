import type { Dispatcher } from "undici";
import { InputError } from "../errors.js";
import type { Credentials } from "./endpoint.js";
import type { Fetch } from "./model.js";
import type { Send } from "./transport.js";

const FIRST_FETCH = globalThis.fetch;
const LOOPBACK = /^https?:\/\/(localhost|127\.[\d.]+|\[::1\])[:/]/;

function proxyAddress(variables: Credentials, name: string): string | undefined {
  const given = variables[name.toLowerCase()] ?? variables[name];
  if (!given) return undefined;
  const address = given.includes("://") ? given : `http://${given}`;
  if (URL.canParse(address) && /^https?:/.test(address)) return address;
  throw new InputError(`${name} must be an http or https URL, such as http://proxy.example:3128.`);
}

async function dispatcherFor(variables: Credentials): Promise<Dispatcher> {
  const [httpProxy, httpsProxy] = ["HTTP_PROXY", "HTTPS_PROXY"].map((name) => proxyAddress(variables, name));
  const noProxy = variables.no_proxy ?? variables.NO_PROXY ?? "";
  const { Dispatcher, EnvHttpProxyAgent, getGlobalDispatcher } = await import("undici");
  const proxied =
    (httpProxy || httpsProxy) && new EnvHttpProxyAgent({ httpProxy, httpsProxy, noProxy, proxyTunnel: false });
  const patient = new Dispatcher();
  // Node gives up after 300 s of silence, whatever the call's own timeout is.
  patient.dispatch = (options, handler) =>
    (proxied || getGlobalDispatcher()).dispatch({ ...options, headersTimeout: 0, bodyTimeout: 0 }, handler);
  return patient;
}

/** Through the proxy that the variables name, and with no timeout but the request's signal. */
export interface Network {
  fetch: Fetch;
  /** For a model call. It spares the web streams of `fetch`, a quarter of a call's processor time. */
  send: Send;
}

/** A `local` model on this machine is reached directly. */
export async function openNetwork(variables: Credentials, to: { baseUrl: string; local: boolean }): Promise<Network> {
  const dispatcher = await dispatcherFor(to.local && LOOPBACK.test(to.baseUrl) ? {} : variables);
  const viaFetch: Fetch = (url, init) => fetch(url, { ...init, dispatcher } as unknown as RequestInit);
  return {
    fetch: viaFetch,
    async send(url, init) {
      // A test that has replaced `fetch` means to see the calls.
      if (globalThis.fetch !== FIRST_FETCH) return viaFetch(url, init);
      const { origin, pathname, search } = new URL(url);
      const { statusCode, headers, body } = await dispatcher.request({
        origin,
        path: pathname + search,
        method: init.method,
        headers: { "user-agent": "foldcheck", ...init.headers },
        body: init.body,
        signal: init.signal,
      });
      return {
        status: statusCode,
        headers: { get: (name) => headers[name]?.toString() ?? null },
        text: () => body.text(),
      };
    },
  };
}

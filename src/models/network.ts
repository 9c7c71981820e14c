import type { Dispatcher } from "undici";
import { InputError } from "../errors.js";
import type { Credentials } from "./endpoint.js";
import type { Fetch } from "./model.js";

const LOOPBACK = /^https?:\/\/(localhost|127\.[\d.]+|\[::1\])[:/]/;

function proxyAddress(variables: Credentials, name: string): string | undefined {
  const given = variables[name.toLowerCase()] ?? variables[name];
  if (!given) return undefined;
  const address = given.includes("://") ? given : `http://${given}`;
  if (URL.canParse(address) && /^https?:/.test(address)) return address;
  throw new InputError(`${name} must be an http or https URL, such as http://proxy.example:3128.`);
}

async function dispatcherFor(variables: Credentials): Promise<Pick<Dispatcher, "dispatch">> {
  const [httpProxy, httpsProxy] = ["HTTP_PROXY", "HTTPS_PROXY"].map((name) => proxyAddress(variables, name));
  const noProxy = variables.no_proxy ?? variables.NO_PROXY ?? "";
  const { EnvHttpProxyAgent, getGlobalDispatcher } = await import("undici");
  const proxied =
    (httpProxy || httpsProxy) && new EnvHttpProxyAgent({ httpProxy, httpsProxy, noProxy, proxyTunnel: false });
  return {
    // Node gives up after 300 s of silence, whatever the call's own timeout is.
    dispatch: (options, handler) =>
      (proxied || getGlobalDispatcher()).dispatch({ ...options, headersTimeout: 0, bodyTimeout: 0 }, handler),
  };
}

/**
 * The global `fetch`, through the proxy that the variables name and with no timeout but its signal's.
 * A `local` model on this machine is reached directly.
 */
export async function networkFetch(variables: Credentials, to: { baseUrl: string; local: boolean }): Promise<Fetch> {
  const dispatcher = await dispatcherFor(to.local && LOOPBACK.test(to.baseUrl) ? {} : variables);
  return (url, init) => fetch(url, { ...init, dispatcher } as RequestInit);
}

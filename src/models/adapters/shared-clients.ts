import { LRUCache } from "lru-cache";
import type { SdkOptions } from "./adapter.js";

type Transport = SdkOptions["fetch"];

/** `fetchOptions` goes with the request, and carries that call's transport through the SDK. */
export type ClientFor<Client> = (options: SdkOptions) => Promise<{ client: Client; fetchOptions: object }>;

/** The SDKs never see the real key: the transport writes every header itself. */
const SDK_DEFAULTS = { apiKey: "unused", logLevel: "off" } as const;

const byCallsTransport: Transport = (url, init) => (init as { transport: Transport }).transport(url, init);

/** One client for each address and setting, since building one costs a tenth of a call's own overhead. */
export function sharedClients<Client>(
  create: (options: SdkOptions & typeof SDK_DEFAULTS) => Promise<Client>,
): ClientFor<Client> {
  const clients = new LRUCache<string, Promise<Client>>({ max: 32 });
  return async ({ fetch: transport, ...settings }) => {
    const key = JSON.stringify(settings);
    const client = clients.get(key) ?? create({ ...SDK_DEFAULTS, ...settings, fetch: byCallsTransport });
    clients.set(key, client);
    return { client: await client, fetchOptions: { transport } };
  };
}

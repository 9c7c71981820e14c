import { InputError, parseInput } from "../errors.js";
import { headersSchema, type ModelConfig } from "./config.js";
import type { Profile } from "./profile.js";
import { namesCredential } from "./redact.js";
import { providersOf } from "./resolve.js";

/** Keys, headers and base URLs, by the names of their variables. */
export type Credentials = Readonly<Record<string, string | undefined>>;

export interface Endpoint {
  /** Without a query. */
  baseUrl: string;
  /** With its question mark. */
  query?: string;
  /** Absent where the user's headers or `fetch` authenticate. */
  apiKey?: string;
  keyHeader?: string;
  /** By their names in lower case. */
  headers?: Record<string, string>;
}

function variable(provider: string, suffix: string): string {
  return `${provider.toUpperCase().replaceAll(/\W/g, "_")}_${suffix}`;
}

export function keyVariable(provider: string): string {
  return variable(provider, "API_KEY");
}

export function headersVariable(provider: string): string {
  return variable(provider, "HEADERS");
}

function addressOf(provider: string, credentials: Credentials, configured: string | undefined): URL {
  const name = variable(provider, "BASE_URL");
  const address = credentials[name] ?? configured;
  const example = "such as http://127.0.0.1:11434/v1";
  if (!address) throw new InputError(`${name} is not set. Set it to the server's address, ${example}.`);
  if (!URL.canParse(address) || !/^https?:/.test(address)) throw new InputError(`${name} must be a URL, ${example}.`);
  const url = new URL(address);
  if (url.username || url.password)
    throw new InputError(`${name} holds a login. Give it as an Authorization header in ${headersVariable(provider)}.`);
  return url;
}

function headersOf(provider: string, credentials: Credentials, configured: object = {}): Record<string, string> {
  const name = headersVariable(provider);
  const lines = (credentials[name] ?? "").split("\n").filter((line) => line.trim());
  const given = lines.map((line, index): [string, unknown] => {
    const [, header, value] = /^\s*([\w-]+)\s*:(.*)$/s.exec(line) ?? [];
    // The line is not quoted, since it may be a bare secret.
    if (!header)
      throw new InputError(`Line ${index + 1} of ${name} is not a header. Write "Name: value", one to a line.`);
    return [header, value?.trim()];
  });
  const all = [...Object.entries(configured), ...given].map(([header, value]) => [header.toLowerCase(), value]);
  return parseInput(headersSchema, Object.fromEntries(all), name);
}

/** Where a model is served, and how to get in. A provider gets no key or header but its own. */
export function endpointOf(profile: Profile, credentials: Credentials, config: ModelConfig): Endpoint {
  const { provider, api, dialect } = profile;
  const entry = providersOf(config)[provider];
  const own = config.providers?.[provider];
  const { origin, pathname, search } = addressOf(provider, credentials, entry?.baseUrl);
  const headers = headersOf(provider, credentials, own?.headers);
  const apiKey = credentials[keyVariable(provider)] ?? (dialect === "local" ? "none" : undefined);
  if (!apiKey && !own?.fetch && !Object.keys(headers).some(namesCredential)) {
    throw new InputError(
      `${keyVariable(provider)} is not set, and ${provider}/${profile.name} needs it. Set it in the environment or in .env.`,
    );
  }
  const given = pathname.replace(/\/+$/, "");
  const apiPath = entry?.apiPaths?.[api];
  // Only DeepSeek serves OpenAI's APIs at its root.
  const path = apiPath ? given.replace(/\/v1$/, "") + apiPath : given || (dialect === "deepseek" ? "" : "/v1");
  return {
    baseUrl: origin + path,
    apiKey,
    ...(search && { query: search }),
    ...(own?.keyHeader && { keyHeader: own.keyHeader.toLowerCase() }),
    ...(Object.keys(headers).length > 0 && { headers }),
  };
}

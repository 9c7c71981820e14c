import { InputError } from "../errors.js";
import type { Profile } from "./profile.js";
import { type ModelConfig, providersOf } from "./resolve.js";

/** Keys and base URLs, by the names of their variables. */
export type Credentials = Readonly<Record<string, string | undefined>>;

function variable(provider: string, suffix: string): string {
  return `${provider.toUpperCase().replaceAll(/\W/g, "_")}_${suffix}`;
}

export function keyVariable(provider: string): string {
  return variable(provider, "API_KEY");
}

/** Where a model is served, and with which key. A provider gets no key but its own. */
export function endpointOf(
  profile: Profile,
  credentials: Credentials,
  config: ModelConfig,
): { baseUrl: string; apiKey: string } {
  const { provider, api, dialect } = profile;
  const entry = providersOf(config)[provider];
  const urlVariable = variable(provider, "BASE_URL");
  const address = credentials[urlVariable] ?? entry?.baseUrl;
  const example = "such as http://127.0.0.1:11434/v1";
  if (!address) throw new InputError(`${urlVariable} is not set. Set it to the server's address, ${example}.`);
  if (!URL.canParse(address) || !/^https?:/.test(address))
    throw new InputError(`${urlVariable} must be a URL, ${example}.`);
  const apiKey = credentials[keyVariable(provider)] ?? (dialect === "local" ? "none" : undefined);
  if (!apiKey) {
    throw new InputError(
      `${keyVariable(provider)} is not set, and ${provider}/${profile.name} needs it. Set it in the environment or in .env.`,
    );
  }
  const base = address.replace(/\/+$/, "");
  const apiPath = entry?.apiPaths?.[api];
  if (apiPath) return { baseUrl: base.replace(/\/v1$/, "") + apiPath, apiKey };
  // Only DeepSeek serves OpenAI's APIs at its root.
  return { baseUrl: new URL(base).pathname === "/" && dialect !== "deepseek" ? `${base}/v1` : base, apiKey };
}

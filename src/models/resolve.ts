import { z } from "zod";
import { APIS, type Api } from "../conversation/message.js";
import { type InputError, unknownName } from "../errors.js";
import { catalogueEntry } from "./catalogue.js";
import type { Prices } from "./prices.js";
import { type Profile, type ProfileOverrides, profileOverridesSchema, profileSchema } from "./profile.js";
import { COMPATIBLE, PROFILES_CHECKED, PROVIDERS, type Provider } from "./providers.js";

export const modelConfigSchema = z.strictObject({
  /** More endpoints, by the name that `MODELS` uses for them. The key is read from `NAME_API_KEY`. */
  providers: z
    .record(z.string(), z.strictObject({ baseUrl: z.url().optional(), defaults: profileOverridesSchema.optional() }))
    .optional(),
  /** New models, or changes to known ones, by `provider/model`. */
  models: z.record(z.string(), profileOverridesSchema).optional(),
});

/** A user's additions to the table of models. */
export type ModelConfig = z.infer<typeof modelConfigSchema>;

export function providersOf(config: ModelConfig = {}): Record<string, Provider> {
  const providers = { ...PROVIDERS };
  for (const [name, { baseUrl, defaults }] of Object.entries(config.providers ?? {})) {
    const known = providers[name];
    providers[name] = {
      models: {},
      ...known,
      baseUrl: baseUrl ?? known?.baseUrl,
      defaults: { ...known?.defaults, ...defaults },
    };
  }
  return providers;
}

/** The listed models of a provider, as `provider/model`. */
export function listedModels(provider: string, config: ModelConfig = {}): string[] {
  const builtIn = Object.keys(PROVIDERS[provider]?.models ?? {}).map((name) => `${provider}/${name}`);
  const added = Object.keys(config.models ?? {}).filter((id) => id.startsWith(`${provider}/`));
  return [...new Set([...builtIn, ...added])];
}

export const SIMULATED_MODELS: readonly string[] = Object.keys(PROVIDERS)
  .filter((name) => PROVIDERS[name]?.simulated)
  .map((name) => `sim/${name}`);

export function isSimulated(id: string): boolean {
  return id.startsWith("sim/");
}

function unknownModel(id: string, config: ModelConfig): InputError {
  const hosted = Object.keys(providersOf(config)).flatMap((provider) => listedModels(provider, config));
  return unknownName("model", id, [
    ...SIMULATED_MODELS,
    ...hosted,
    "local/NAME",
    "or PROVIDER/NAME for an unlisted one",
  ]);
}

function splitApi(id: string): [string, Api | undefined] {
  const [, model = id, suffix] = /^(.*)@([a-z]+)$/.exec(id) ?? [];
  const api = APIS.find((name) => name === suffix);
  if (suffix && !api) throw unknownName(`API in "${id}":`, suffix, APIS);
  return [model, api];
}

/** OpenRouter passes on its upstream's rules, and Claude caches nothing there without markers. */
function upstreamRules(provider: string, name: string): ProfileOverrides {
  if (provider !== "openrouter" || !name.startsWith("anthropic/")) return {};
  return { cacheRules: "anthropic", cacheMinTokens: 1024, cacheLifetimeSeconds: 300, toolChoiceNone: "breaks-cache" };
}

/** The profile behind `provider/model`, `sim/provider` or `sim/provider/model`, each with an optional `@api`. */
export function resolveProfile(id: string, config: ModelConfig = {}): Profile {
  const [model, api] = splitApi(id);
  const [provider = "", ...rest] = model.replace(/^sim\//, "").split("/");
  const providers = providersOf(config);
  const entry = Object.hasOwn(providers, provider) ? providers[provider] : undefined;
  const name = rest.join("/") || (isSimulated(id) ? entry?.simulated : undefined);
  if (!entry || !name) throw unknownModel(id, config);
  const timestamp = new Date(PROFILES_CHECKED);
  const catalogued = provider === "local" ? undefined : catalogueEntry(name, { providerId: provider, timestamp });
  const profile = profileSchema.parse({
    ...COMPATIBLE,
    ...entry.defaults,
    ...(catalogued?.prices && { prices: catalogued.prices }),
    ...(catalogued?.window && { window: catalogued.window }),
    ...config.providers?.[provider]?.defaults,
    ...upstreamRules(provider, name),
    provider,
    name,
    ...entry.models[name],
    ...config.models?.[`${provider}/${name}`],
    ...(api && { api }),
  });
  // OpenAI's Chat API refuses function tools together with reasoning.
  const reasoningOff =
    profile.dialect === "openai" && profile.api === "chat" && profile.reasoningLevels.includes("off");
  return reasoningOff ? { ...profile, reasoningLevels: ["off"] } : profile;
}

/** Prices for a model name as a log records it, with no provider, on the day of the call. */
export function pricesForLoggedModel(name: string, at: number): Prices | null {
  const listed = Object.values(PROVIDERS).find((provider) => provider.models[name]?.prices);
  return listed?.models[name]?.prices ?? catalogueEntry(name, { timestamp: new Date(at) })?.prices ?? null;
}

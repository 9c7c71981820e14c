import { APIS, type Api } from "../conversation/message.js";
import { type InputError, unknownName } from "../errors.js";
import { bedrockPrices, isBedrockId } from "./bedrock.js";
import { catalogueEntry } from "./catalogue.js";
import type { ModelConfig } from "./config.js";
import { claudeName, unpinned } from "./families.js";
import { cacheRulesOf, type ModelRoute, openRouterUpstream, throughRoute } from "./inherit.js";
import type { Prices } from "./prices.js";
import { type Profile, type ProfileOverrides, profileSchema } from "./profile.js";
import { COMPATIBLE, PROFILES_CHECKED, PROVIDERS, type Provider } from "./providers.js";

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

function listedPrices(name: string): Prices | undefined {
  return Object.values(PROVIDERS).find((provider) => provider.models[name]?.prices)?.models[name]?.prices ?? undefined;
}

/** What the tables say of one provider's model. */
function tableEntry(provider: string, entry: Provider, name: string): ProfileOverrides {
  const options = { providerId: entry.catalogueId ?? provider, timestamp: new Date(PROFILES_CHECKED) };
  const catalogued = provider === "local" ? undefined : catalogueEntry(name, options);
  const prices =
    provider === "local" ? undefined : (bedrockPrices(name, options.timestamp, listedPrices) ?? catalogued?.prices);
  return {
    ...entry.family?.(name),
    ...(prices && { prices }),
    ...(catalogued?.window && { window: catalogued.window }),
  };
}

function servedProfile(id: string, serves: string, config: ModelConfig): Profile {
  const [provider = ""] = serves.split("/");
  const makers = Object.keys(PROVIDERS).filter((name) => name !== "local" && name !== "openrouter");
  const direct =
    makers.includes(provider) && !config.models?.[serves]?.serves && !config.providers?.[provider]?.defaults?.serves;
  const served = direct ? resolveProfile(serves, config) : undefined;
  if (served?.prices) return served;
  throw unknownName(
    `model that ${id} serves:`,
    serves,
    makers.flatMap((maker) => listedModels(maker, config)),
  );
}

/** What a route takes from the model that its name gives away. */
function inferred(provider: string, name: string, route: ModelRoute): ProfileOverrides {
  const upstream = provider === "openrouter" ? openRouterUpstream(name) : undefined;
  if (upstream) return throughRoute(resolveProfile(upstream), route);
  // Whatever serves Claude caches nothing without markers.
  const claude = Object.hasOwn(PROVIDERS, provider) ? undefined : claudeName(name);
  return claude ? cacheRulesOf(resolveProfile(`anthropic/${claude}`)) : {};
}

function adjustedToChat(profile: Profile): Profile {
  if (profile.api !== "chat") return profile;
  // OpenAI's Chat API refuses function tools together with reasoning.
  if (profile.dialect === "openai" && profile.reasoningLevels.includes("off"))
    return { ...profile, reasoningLevels: ["off"] };
  return profile.reasoningStyle === "budget" ? { thinkingOnTop: true, ...profile } : profile;
}

/** The profile behind `provider/model`, `sim/provider` or `sim/provider/model`, each with an optional `@api`. */
export function resolveProfile(id: string, config: ModelConfig = {}): Profile {
  const [model, suffix] = splitApi(id);
  const [provider = "", ...rest] = model.replace(/^sim\//, "").split("/");
  const providers = providersOf(config);
  const entry = Object.hasOwn(providers, provider) ? providers[provider] : undefined;
  const name = rest.join("/") || (isSimulated(id) ? entry?.simulated : undefined);
  if (!entry || !name) throw unknownModel(id, config);
  const forProvider = config.providers?.[provider]?.defaults;
  const forModel = config.models?.[`${provider}/${name}`] ?? {};
  const { api = COMPATIBLE.api, dialect } = { ...entry.defaults, ...forModel, ...(suffix && { api: suffix }) };
  const serves = forModel.serves ?? forProvider?.serves;
  const fromTables = tableEntry(provider, entry, name);
  const route = { api, dialect };
  const fromServed = serves
    ? throughRoute(servedProfile(model, serves, config), route)
    : inferred(provider, name, route);
  const onBedrock = isBedrockId(name) || /bedrock/i.test(`${provider} ${entry.baseUrl}`);
  const body = { ...forProvider?.body, ...forModel.body };
  const profile = profileSchema.parse({
    ...COMPATIBLE,
    ...entry.defaults,
    // A router has prices of its own, but a name that needs `serves` could be matched with any model's.
    ...(serves ? fromServed : { ...fromServed, ...fromTables }),
    // Anthropic's guide does not offer it there, and Amazon's only through InvokeModel, which is not called here.
    ...(onBedrock && { nativeCompaction: false }),
    ...forProvider,
    provider,
    name,
    ...(entry.models[name] ?? entry.models[unpinned(name)]),
    ...forModel,
    ...(Object.keys(body).length > 0 && { body }),
    api,
  });
  return adjustedToChat(profile);
}

/** Prices for a model name as a log records it, with no provider, on the day of the call. */
export function pricesForLoggedModel(name: string, at: number): Prices | null {
  const timestamp = new Date(at);
  const known = listedPrices(name) ?? bedrockPrices(name, timestamp, listedPrices);
  return known ?? catalogueEntry(name, { timestamp })?.prices ?? null;
}

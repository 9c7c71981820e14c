import { InputError, unknownName } from "../errors.js";
import type { ModelConfig } from "./config.js";
import { type Credentials, keyVariable } from "./endpoint.js";
import { costOf } from "./prices.js";
import { listedModels, providersOf, resolveProfile, SIMULATED_MODELS } from "./resolve.js";

/** The scenarios read about ten tokens for each that they write. */
const TYPICAL_USAGE = { uncachedInput: 10_000, cacheRead: 0, cacheWrite: 0, output: 1000 };

/** Whether `pattern`, an entry of `MODELS`, names this model. */
export function matchesModel(pattern: string, id: string): boolean {
  return pattern === "all" || pattern === id || (pattern.endsWith("/*") && id.startsWith(pattern.slice(0, -1)));
}

function keyedProviders(credentials: Credentials, config: ModelConfig): string[] {
  const hosted = Object.keys(providersOf(config)).filter((provider) => provider !== "local");
  const keyed = hosted.filter((provider) => credentials[keyVariable(provider)]);
  if (keyed.length > 0) return keyed;
  throw new InputError(
    `No key is set. Set one of ${hosted.map(keyVariable).join(", ")}, or name a model in MODELS, such as local/NAME with LOCAL_BASE_URL.`,
  );
}

/** The cheapest listed model of each provider whose key is set. */
export function cheapestModels(credentials: Credentials, config: ModelConfig): string[] {
  const cost = (id: string): number => {
    const { prices } = resolveProfile(id, config);
    return prices ? costOf(prices, TYPICAL_USAGE) : Number.MAX_VALUE;
  };
  return keyedProviders(credentials, config).flatMap((provider) =>
    listedModels(provider, config)
      .sort((a, b) => cost(a) - cost(b))
      .slice(0, 1),
  );
}

/** The model ids behind the entries of `MODELS`, for a live run. */
export function expandModels(patterns: readonly string[], credentials: Credentials, config: ModelConfig): string[] {
  const ids = patterns.flatMap((pattern) => {
    if (pattern === "all")
      return keyedProviders(credentials, config).flatMap((provider) => listedModels(provider, config));
    if (!pattern.endsWith("/*")) return resolveProfile(pattern, config) && [pattern];
    const provider = pattern.slice(0, -2);
    const listed = provider === "sim" ? SIMULATED_MODELS : listedModels(provider, config);
    if (listed.length > 0) return listed;
    const valid = Object.keys(providersOf(config)).filter((name) => listedModels(name, config).length > 0);
    throw unknownName(
      "group of models",
      pattern,
      ["sim", ...valid].map((name) => `${name}/*`),
    );
  });
  return [...new Set(ids)];
}

import { LRUCache } from "lru-cache";
import type { Prices } from "../models/prices.js";
import type { Profile } from "../models/profile.js";
import { PROFILES_CHECKED } from "../models/providers.js";
import { pricesForLoggedModel, resolveProfile } from "../models/resolve.js";
import { withTiers } from "../models/tiers.js";

const HOUR_MS = 3_600_000;
const UNLIMITED = Number.MAX_SAFE_INTEGER;
const MEMO_ENTRIES = 10_000;
/** The shortest that any provider promises. */
const UNKNOWN_LIFETIME_SECONDS = 300;
const PROVIDER_BY_NAME: readonly [RegExp, string][] = [
  [/claude/i, "anthropic"],
  [/^(gpt|o\d|codex)/i, "openai"],
  [/deepseek/i, "deepseek"],
];

/** Without a router's prefix or a deployment's suffix. */
function bareName(model: string): string {
  return model.slice(model.lastIndexOf("/") + 1).replace(/@.*/s, "") || "unknown";
}

const profiles = new LRUCache<string, Profile>({
  max: MEMO_ENTRIES,
  memoMethod(model) {
    const name = bareName(model);
    const provider = PROVIDER_BY_NAME.find(([pattern]) => pattern.test(name))?.[1];
    if (provider) return resolveProfile(`${provider}/${name}`);
    return { ...resolveProfile("local/unknown"), window: UNLIMITED, cacheLifetimeSeconds: UNKNOWN_LIFETIME_SECONDS };
  },
});

/** The cache rules and window of a model as a log names it. */
export function loggedProfile(model: string): Profile {
  return profiles.memo(model);
}

export function knownWindow(model: string): number | undefined {
  const { window } = loggedProfile(model);
  return window === UNLIMITED ? undefined : window;
}

const pricesByHour = new LRUCache<string, { prices: Prices | null }>({ max: MEMO_ENTRIES });

/** List prices at the time of the call, or today's if the log has no time. */
export function listPrices(model: string, at: number | undefined): Prices | null {
  const hour = Math.floor((at ?? Date.parse(PROFILES_CHECKED)) / HOUR_MS);
  const key = `${hour} ${model}`;
  let found = pricesByHour.get(key);
  if (!found) {
    const prices = pricesForLoggedModel(bareName(model), hour * HOUR_MS);
    found = { prices: prices && withTiers(bareName(model), prices) };
    pricesByHour.set(key, found);
  }
  return found.prices;
}

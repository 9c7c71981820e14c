import type { Prices } from "../models/prices.js";
import type { Profile } from "../models/profile.js";
import { PROFILES_CHECKED } from "../models/providers.js";
import { pricesForLoggedModel, resolveProfile } from "../models/resolve.js";

const HOUR_MS = 3_600_000;
const MEMO_ENTRIES = 10_000;
/** The shortest that any provider promises. */
const UNKNOWN_LIFETIME_SECONDS = 300;
const PROVIDER_BY_NAME: readonly [RegExp, string][] = [
  [/claude/i, "anthropic"],
  [/^(gpt|o\d|codex)/i, "openai"],
  [/deepseek/i, "deepseek"],
];

const profiles = new Map<string, Profile>();
const prices = new Map<string, Prices | null>();

function remember<Value>(memo: Map<string, Value>, key: string, find: () => Value): Value {
  if (memo.size > MEMO_ENTRIES) memo.clear();
  if (!memo.has(key)) memo.set(key, find());
  return memo.get(key) as Value;
}

/** Without a router's prefix or a deployment's suffix. */
function bareName(model: string): string {
  return model.slice(model.lastIndexOf("/") + 1).replace(/@.*/s, "") || "unknown";
}

/** The cache rules and window of a model as a log names it. */
export function loggedProfile(model: string): Profile {
  return remember(profiles, model, () => {
    const name = bareName(model);
    const provider = PROVIDER_BY_NAME.find(([pattern]) => pattern.test(name))?.[1];
    if (provider) return resolveProfile(`${provider}/${name}`);
    const unlimited = Number.MAX_SAFE_INTEGER;
    return { ...resolveProfile("local/unknown"), window: unlimited, cacheLifetimeSeconds: UNKNOWN_LIFETIME_SECONDS };
  });
}

/** List prices at the time of the call, or today's if the log has no time. */
export function listPrices(model: string, at: number | undefined): Prices | null {
  const hour = Math.floor((at ?? Date.parse(PROFILES_CHECKED)) / HOUR_MS);
  return remember(prices, `${hour} ${model}`, () => pricesForLoggedModel(bareName(model), hour * HOUR_MS));
}

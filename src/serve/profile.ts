import { HIT_STEP } from "../cache/automatic.js";
import type { Api } from "../conversation/message.js";
import type { Profile } from "../models/profile.js";
import { COMPATIBLE, PROVIDERS } from "../models/providers.js";
import { resolveProfile, SIMULATED_MODELS } from "../models/resolve.js";

const FAMILIES: [name: RegExp, provider: string][] = [
  [/^claude-/, "anthropic"],
  [/^(gpt-|o\d)/, "openai"],
  [/^deepseek-[^:]*$/, "deepseek"],
  [/^anthropic\//, "openrouter"],
];
/** A version that a client pins, such as `-20251001`, `-2026-03-17` or `@default`. */
const PINNED = /(-\d{4}-?\d\d-?\d\d|@.*)$/s;

/** OpenAI's cache rules go by generation: breakpoints from GPT-5.6, and the profiles' wide intervals only on 5.5. */
function generationRules(name: string): Partial<Profile> {
  const version = Number(/^gpt-(\d+(\.\d)?)/.exec(name)?.[1] ?? 0);
  if (version >= 5.6) return { cacheRules: "openai-breakpoints", cacheLongLifetimeSeconds: 12 * 3600 };
  return version < 5.5 ? { cacheIntervalTokens: HIT_STEP } : {};
}

/** The profile for a model's name on the wire. An unlisted model is not refused what it may well accept. */
export function profileOfName(wireName: string, api: Api): Profile {
  const name = wireName.replace(PINNED, "") || "unnamed";
  if (SIMULATED_MODELS.includes(name)) return { ...resolveProfile(name), api };
  const provider =
    FAMILIES.find(([family]) => family.test(name))?.[1] ?? (api === "messages" ? "anthropic" : undefined);
  if (!provider) return { ...COMPATIBLE, provider: "unknown", name, api, outputInWindow: false };
  const profile = { ...resolveProfile(`${provider}/${name}`), api };
  const listed = Object.hasOwn(PROVIDERS[provider]?.models ?? {}, name);
  if (listed) return profile;
  return {
    ...profile,
    ...(provider === "openai" && generationRules(name)),
    reasoningAfterEdit: "kept",
    midSystem: "anywhere",
  };
}

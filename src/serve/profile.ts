import type { Api } from "../conversation/message.js";
import { unpinned } from "../models/families.js";
import type { Profile } from "../models/profile.js";
import { COMPATIBLE, PROVIDERS } from "../models/providers.js";
import { resolveProfile, SIMULATED_MODELS } from "../models/resolve.js";

const FAMILIES: [name: RegExp, provider: string][] = [
  [/^claude-|\banthropic\.claude-/, "anthropic"],
  [/^(gpt-|o\d)/, "openai"],
  [/^deepseek-[^:]*$/, "deepseek"],
  [/^anthropic\//, "openrouter"],
];

/** The profile for a model's name on the wire. An unlisted model is not refused what it may well accept. */
export function profileOfName(wireName: string, api: Api): Profile {
  const name = unpinned(wireName) || "unnamed";
  if (SIMULATED_MODELS.includes(name)) return { ...resolveProfile(name), api };
  const provider =
    FAMILIES.find(([family]) => family.test(name))?.[1] ?? (api === "messages" ? "anthropic" : undefined);
  if (!provider) return { ...COMPATIBLE, provider: "unknown", name, api, outputInWindow: false };
  const profile = { ...resolveProfile(`${provider}/${name}`), api };
  const listed = Object.hasOwn(PROVIDERS[provider]?.models ?? {}, name);
  if (listed) return profile;
  return {
    ...profile,
    reasoningStyle: provider === "anthropic" || provider === "openai" ? "none" : profile.reasoningStyle,
    reasoningLevels: ["off", ...profile.reasoningLevels],
    keepsReasoning: true,
    reasoningAfterEdit: "kept",
    midSystem: "anywhere",
  };
}

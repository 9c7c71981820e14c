import type { Api } from "../conversation/message.js";
import { FAMILIES } from "./families.js";
import type { Prices } from "./prices.js";
import type { Profile, ProfileOverrides } from "./profile.js";

export interface Provider {
  /** As the provider's own SDK takes it. `NAME_BASE_URL` overrides it, and `NAME_API_KEY` holds the key. */
  baseUrl?: string;
  /** Where an API lives under the base URL, if not at the usual place. */
  apiPaths?: Partial<Record<Api, string>>;
  /** What holds for all its models, listed or not. */
  defaults: ProfileOverrides;
  /** What a model's name adds to those. */
  family?(name: string): ProfileOverrides;
  /** Its name in @pydantic/genai-prices, if that differs. */
  catalogueId?: string;
  /** Prices and windows that are left out come from @pydantic/genai-prices. */
  models: Record<string, ProfileOverrides>;
  /** The model that `sim/NAME` stands for. */
  simulated?: string;
}

export const PROFILES_CHECKED = "2026-12-25";

/** An OpenAI-compatible endpoint of which nothing else is known. */
export const COMPATIBLE: Omit<Profile, "provider" | "name"> = {
  api: "chat",
  dialect: "compatible",
  stream: true,
  window: 128_000,
  maxOutput: 32_000,
  outputInWindow: true,
  tokenFactor: 1,
  prices: null,
  reasoningStyle: "none",
  reasoningLevels: ["off"],
  reasoningAfterEdit: "kept",
  keepsReasoning: true,
  cacheRules: "unknown",
  cacheMinTokens: 0,
  cacheIntervalTokens: 2048,
  cacheLifetimeSeconds: 3600,
  cacheLongLifetimeSeconds: null,
  cacheWriteLagSeconds: 2,
  midSystem: "anywhere",
  toolChoiceNone: "keeps-cache",
  shape: "user",
  nativeCompaction: false,
  source: "defaults for an unlisted model",
  checked: PROFILES_CHECKED,
};

const ANTHROPIC_SOURCE = { source: "Anthropic's documentation and SDK" };
const RESELLERS_SOURCE = { source: "resellers' price lists; other fields assumed from 5.5" };
const claudePrices = (input: number, cacheRead: number): Prices => ({
  input,
  output: input * 5,
  cacheRead,
  cacheWrite: input * 1.25,
  cacheWriteLong: input * 2,
});

const GPT_6: ProfileOverrides = {
  window: 922_000,
  source: "OpenAI's documentation and SDK; prices from @earendil-works/pi-ai 1.10.0",
};
function gptPrices(input: number, cacheRead: number): Prices {
  const rates = (inputFactor: number, outputFactor: number): Prices => ({
    input: input * inputFactor,
    output: input * 5 * outputFactor,
    cacheRead: cacheRead * inputFactor,
    cacheWrite: input * 1.25 * inputFactor,
    cacheWriteLong: input * 2.5 * inputFactor,
  });
  return { ...rates(1, 1), above: { tokens: 272_000, ...rates(2, 1.5) } };
}

// The catalogue charges DeepSeek's peak rate at weekends too.
const deepseekPrices = (input: number, cacheRead: number, output: number): Prices => ({
  input,
  output,
  cacheRead,
  offPeak: {
    factor: 0.5,
    peakHours: [
      [1, 4],
      [6, 10],
    ],
  },
});

export const PROVIDERS: Record<string, Provider> = {
  anthropic: {
    baseUrl: "https://api.anthropic.com",
    simulated: "claude-sonnet-5-5",
    family: FAMILIES.claude,
    defaults: {
      api: "messages",
      dialect: "anthropic",
      window: 200_000,
      outputInWindow: false,
      // Assumed of an unlisted model, since removing reasoning is allowed on every one.
      reasoningAfterEdit: "refused",
      cacheRules: "anthropic",
      cacheMinTokens: 1024,
      cacheLifetimeSeconds: 300,
      cacheLongLifetimeSeconds: 3600,
      midSystem: "nowhere",
      // Documented as a miss; one measurement on Opus 5 found a hit.
      toolChoiceNone: "breaks-cache",
    },
    models: {
      "claude-fable-5-2": { ...ANTHROPIC_SOURCE, prices: claudePrices(8, 0.2), nativeCompaction: true },
      "claude-opus-5-6": { ...RESELLERS_SOURCE, prices: claudePrices(4, 0.2) },
      "claude-opus-5-5": ANTHROPIC_SOURCE,
      "claude-sonnet-5-6": { ...RESELLERS_SOURCE, prices: claudePrices(2, 0.1) },
      "claude-sonnet-5-5": ANTHROPIC_SOURCE,
      "claude-haiku-5-5": ANTHROPIC_SOURCE,
      "claude-haiku-4-5": ANTHROPIC_SOURCE,
    },
  },
  openai: {
    baseUrl: "https://api.openai.com/v1",
    simulated: "gpt-6.2-sol",
    family: FAMILIES.gpt,
    defaults: {
      api: "responses",
      dialect: "openai",
      outputInWindow: false,
      cacheRules: "openai-intervals",
      cacheMinTokens: 1024,
      cacheLifetimeSeconds: 1800,
      shape: "user+none",
      nativeCompaction: true,
    },
    models: {
      "gpt-6.3-astra": { ...GPT_6, prices: gptPrices(8, 0.4) },
      "gpt-6.2-sol": { ...GPT_6, prices: gptPrices(2, 0.1) },
      "gpt-6.1-terra": { ...GPT_6, prices: gptPrices(1, 0.05) },
      "gpt-6-luna": { ...GPT_6, prices: gptPrices(0.1, 0.01) },
      "gpt-5.4-mini": { window: 272_000, source: "OpenAI's documentation and SDK" },
    },
  },
  deepseek: {
    baseUrl: "https://api.deepseek.com",
    apiPaths: { messages: "/anthropic" },
    simulated: "deepseek-flash",
    defaults: {
      dialect: "deepseek",
      window: 1_048_576,
      maxOutput: 393_216,
      reasoningStyle: "effort",
      reasoningLevels: ["off", "low", "high", "max"],
      cacheRules: "deepseek",
      cacheMinTokens: 128,
      // Documented only as "hours to days".
      cacheLifetimeSeconds: 24 * 3600,
      cacheWriteLagSeconds: 6,
      toolChoiceNone: "breaks-cache",
      source: "DeepSeek's documentation",
    },
    models: {
      "deepseek-flash": { window: 1_048_576, prices: deepseekPrices(0.3, 0.006, 1.2) },
      "deepseek-v4-pro": { window: 1_048_576, prices: deepseekPrices(1.32, 0.044, 3.96) },
    },
  },
  openrouter: {
    baseUrl: "https://openrouter.ai/api/v1",
    defaults: {
      dialect: "openrouter",
      reasoningStyle: "effort",
      reasoningLevels: ["off", "minimal", "low", "medium", "high", "xhigh"],
      reasoningAfterEdit: "refused",
      // It may move such a message to the front, which would break the cache unseen.
      midSystem: "nowhere",
      source: "@openrouter/sdk 1.3.19",
    },
    models: { "anthropic/claude-haiku-4.5": {} },
  },
  gemini: {
    baseUrl: "https://generativelanguage.googleapis.com/v1beta/openai",
    catalogueId: "google",
    family: FAMILIES.gemini,
    defaults: {
      dialect: "gemini",
      window: 1_048_576,
      maxOutput: 65_536,
      outputInWindow: false,
      reasoningStyle: "effort",
      reasoningLevels: ["low", "medium", "high"],
      thinkingOnTop: true,
      cacheMinTokens: 4096,
      midSystem: "nowhere",
      source: "Google's documentation, and LiteLLM 1.108's table of models",
    },
    models: { "gemini-3.8-flash": { window: 1_048_576 }, "gemini-3.5-flash-lite": { window: 1_048_576 } },
  },
  local: {
    defaults: {
      dialect: "local",
      window: 8192,
      outputInWindow: false,
      cacheWriteLagSeconds: 0,
      source: "llama.cpp build 9222 and Ollama 0.24.0",
    },
    models: {},
  },
};

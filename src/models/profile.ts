import { z } from "zod";
import { APIS, jsonObjectSchema } from "../conversation/message.js";
import { pricesSchema } from "./prices.js";

export const REASONING_LEVELS = ["off", "minimal", "low", "medium", "high", "xhigh", "max"] as const;
export type ReasoningLevel = (typeof REASONING_LEVELS)[number];

export const SHAPES = ["system+none", "system", "user+none", "user"] as const;
/** The role of an in-context compaction instruction, with or without tool choice `none`. */
export type Shape = (typeof SHAPES)[number];

const seconds = z.number().nonnegative();

/** The scenarios and the budget rest on these. */
const OWN_FIELDS = /^(messages|input|system|tools|stream|max_(completion_|output_)?tokens)$/;
const bodySchema = jsonObjectSchema.superRefine((body, context) => {
  const field = Object.keys(body).find((name) => OWN_FIELDS.test(name));
  if (field) context.addIssue({ code: "custom", path: [field], message: "foldcheck sets this field itself" });
});

export const profileSchema = z.strictObject({
  provider: z.string(),
  /** The model's name on the wire. */
  name: z.string(),
  api: z.enum(APIS),
  /** Whose variant of the API this is: it decides field names and error texts. */
  dialect: z.enum(["anthropic", "openai", "deepseek", "openrouter", "gemini", "compatible", "local"]),
  stream: z.boolean(),
  /** The longest prompt. */
  window: z.int().positive(),
  maxOutput: z.int().positive(),
  /** Whether the output budget counts against the window. */
  outputInWindow: z.boolean(),
  /** The model's tokens for each o200k token. Only cost estimates use it. */
  tokenFactor: z.number().positive(),
  prices: pricesSchema.nullable(),
  /** How a reasoning level is asked for. With `none`, nothing is sent. */
  reasoningStyle: z.enum(["none", "adaptive", "budget", "effort"]),
  reasoningLevels: z.array(z.enum(REASONING_LEVELS)).min(1),
  /** What the provider does with reasoning that follows an edited message. */
  reasoningAfterEdit: z.enum(["kept", "refused", "dropped"]),
  /** Whether earlier turns' reasoning stays in the prompt once a user message follows. */
  keepsReasoning: z.boolean(),
  cacheRules: z.enum(["anthropic", "openai-breakpoints", "openai-intervals", "deepseek", "unknown"]),
  cacheMinTokens: z.int().nonnegative(),
  /** The distance between stored prefixes, under the rules that store at intervals. */
  cacheIntervalTokens: z.int().positive(),
  cacheLifetimeSeconds: seconds,
  cacheLongLifetimeSeconds: seconds.nullable(),
  /** How long a write takes to become readable. */
  cacheWriteLagSeconds: seconds,
  /** Where a system message may stand in mid-conversation. */
  midSystem: z.enum(["nowhere", "after-user", "anywhere"]),
  toolChoiceNone: z.enum(["keeps-cache", "breaks-cache"]),
  /** The recommended shape of an in-context compaction request. */
  shape: z.enum(SHAPES),
  /** Whether the provider can summarise a conversation itself. */
  nativeCompaction: z.boolean(),
  // A fixture stores its profiles, and the oldest lack the optional fields. Left out, each must change no request.
  /** Whether a Chat request adds the level's thinking budget to its output budget. */
  thinkingOnTop: z.boolean().optional(),
  /** Output tokens that a call gets for thinking, in place of its level's, from generator 3 on. */
  thinkingRoom: z.int().nonnegative().optional(),
  /** The field of a Chat message that the server reads earlier reasoning from. */
  reasoningField: z.enum(["reasoning_content", "reasoning"]).optional(),
  /** Whether reasoning stays valid in the turns after the provider's own summary. */
  summaryKeepsReasoning: z.boolean().optional(),
  /** Anthropic's betas, for every request. */
  betas: z.array(z.string()).optional(),
  /** The known model behind this endpoint, as `provider/model`. */
  serves: z.string().optional(),
  /** More fields for every request. Null removes one. */
  body: bodySchema.optional(),
  source: z.string(),
  /** The day on which `source` was read. */
  checked: z.string(),
});

/** Everything that foldcheck assumes about a model. */
export type Profile = z.infer<typeof profileSchema>;

export const profileOverridesSchema = profileSchema.omit({ provider: true }).partial();
export type ProfileOverrides = z.infer<typeof profileOverridesSchema>;

export function makersName({ serves, name }: Profile): string {
  return serves?.slice(serves.indexOf("/") + 1) ?? name;
}

/** The wanted level if the model has it, else the next one up, else its highest. */
export function supportedLevel({ reasoningLevels }: Profile, wanted: ReasoningLevel): ReasoningLevel {
  const supported = REASONING_LEVELS.filter((level) => reasoningLevels.includes(level));
  const rank = REASONING_LEVELS.indexOf(wanted);
  return supported.find((level) => REASONING_LEVELS.indexOf(level) >= rank) ?? supported.at(-1) ?? "off";
}

export const LEAST_THINKING = 1024;
const THINKING_BUDGETS: Partial<Record<ReasoningLevel, number>> = { off: 0, medium: 4096, high: 16_384 };

/** The tokens that a level stands for, where thinking has a fixed budget. */
export function thinkingBudget(level: ReasoningLevel): number {
  return THINKING_BUDGETS[level] ?? LEAST_THINKING;
}

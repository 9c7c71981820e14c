import { z } from "zod";
import { fromInclusiveInput, type Usage } from "./usage.js";

const name = z.string().nullish();
const amount = z.number().nonnegative().max(Number.MAX_SAFE_INTEGER).nullish();
const byLifetimeSchema = z.object({ ephemeral_5m_input_tokens: amount, ephemeral_1h_input_tokens: amount }).nullish();
const detailsSchema = z
  .object({
    cached_tokens: amount,
    cache_write_tokens: amount,
    cache_write_tokens_details: z.object({ ttl_12h_tokens: amount }).nullish(),
    // LiteLLM's names for the last two.
    cache_creation_tokens: amount,
    cache_creation_token_details: byLifetimeSchema,
  })
  .nullish();

/** The token counts of a Messages reply, or of one of its iterations. */
const messagesUsageSchema = z.object({
  input_tokens: amount,
  output_tokens: amount,
  cache_read_input_tokens: amount,
  cache_creation_input_tokens: amount,
  cache_creation: byLifetimeSchema,
});

/** The `usage` of a Messages, Chat Completions or Responses reply, in any provider's dialect. */
export const apiUsageSchema = messagesUsageSchema.extend({
  iterations: z.array(messagesUsageSchema.extend({ type: name, model: name })).nullish(),
  server_tool_use: z.object({ web_search_requests: amount }).nullish(),
  speed: name,
  service_tier: name,
  inference_geo: name,
  input_tokens_details: detailsSchema,
  prompt_tokens: amount,
  completion_tokens: amount,
  total_tokens: amount,
  prompt_tokens_details: detailsSchema,
  prompt_cache_hit_tokens: amount,
  cached_tokens: amount,
  // Perplexity's is an object.
  cost: z.union([amount, z.object({ total_cost: amount })]).optional(),
  is_byok: z.boolean().nullish(),
  cost_details: z.object({ upstream_inference_cost: amount }).nullish(),
});

export type ApiUsage = z.infer<typeof apiUsageSchema>;

/** One run of a model, as its provider counted it. */
export interface BilledPass {
  usage: Usage;
  /** The part of `usage.cacheWrite` that had the long lifetime. */
  longWrite: number;
  /** If false, the provider gave no cache figures, which differs from reading nothing. */
  cacheReported: boolean;
  /** As in `PriceTerms`. */
  tiers?: readonly string[];
  searches?: number;
  /** An iteration's type, and its model if it names one. */
  type?: string;
  model?: string;
}

const TIER_FIELDS = ["speed", "service_tier", "inference_geo"] as const;
const STANDARD = new Set(["", "standard", "default", "auto", "global", "not_available"]);

/** The fields that are not at their standard value, as `field=value`. */
export function tiersOf(usage: Pick<ApiUsage, (typeof TIER_FIELDS)[number]>): string[] | undefined {
  let tiers: string[] | undefined;
  for (const field of TIER_FIELDS) {
    if (!STANDARD.has(usage[field] ?? "")) tiers = [...(tiers ?? []), `${field}=${usage[field]}`];
  }
  return tiers;
}

function outputOf({ prompt_tokens, completion_tokens, output_tokens, total_tokens }: ApiUsage): number {
  const output = completion_tokens ?? output_tokens ?? 0;
  // Gemini counts reasoning in the total alone.
  return prompt_tokens == null ? output : Math.max(output, (total_tokens ?? 0) - prompt_tokens);
}

/** The top-level counts of a `usage`, or the counts of one of its iterations. */
function readPass(counts: ApiUsage): BilledPass {
  const details = counts.prompt_tokens_details ?? counts.input_tokens_details;
  const read =
    counts.prompt_cache_hit_tokens ?? counts.cached_tokens ?? details?.cached_tokens ?? counts.cache_read_input_tokens;
  const cacheWrite =
    details?.cache_write_tokens ?? details?.cache_creation_tokens ?? counts.cache_creation_input_tokens ?? 0;
  const longWrite =
    details?.cache_write_tokens_details?.ttl_12h_tokens ??
    (details?.cache_creation_token_details ?? counts.cache_creation)?.ephemeral_1h_input_tokens;
  const input = counts.prompt_tokens ?? counts.input_tokens ?? 0;
  const output = outputOf(counts);
  // Only the Messages API leaves the cached tokens out of its input figure.
  const usage =
    details || counts.prompt_tokens != null
      ? fromInclusiveInput(input, read ?? 0, cacheWrite, output)
      : { uncachedInput: input, cacheRead: read ?? 0, cacheWrite, output };
  return { usage, longWrite: Math.min(cacheWrite, longWrite ?? 0), cacheReported: read != null };
}

/** Every pass that a reply was billed for, in order. The top-level counts leave compaction passes out. */
export function readPasses(usage: ApiUsage): BilledPass[] {
  const tiers = tiersOf(usage);
  const iterations: NonNullable<ApiUsage["iterations"]> = usage.iterations?.length ? usage.iterations : [usage];
  return iterations.map((counts, index) => {
    const pass = readPass(counts);
    pass.type = counts.type ?? undefined;
    pass.model = counts.model ?? undefined;
    // The speed is the main model's, and an advisor is another.
    pass.tiers = pass.type === "advisor_message" ? tiersOf({ ...usage, speed: null }) : tiers;
    pass.searches = (index === 0 && usage.server_tool_use?.web_search_requests) || undefined;
    return pass;
  });
}

/** The provider's own figure for the whole reply in US dollars, where it gives one. */
export function reportedCost({ cost, is_byok, cost_details }: ApiUsage): number | undefined {
  const charged = (typeof cost === "object" ? cost?.total_cost : cost) ?? undefined;
  if (!is_byok) return charged;
  // With the user's own upstream key, OpenRouter's `cost` is only its fee. Otherwise it includes the upstream's.
  const upstream = cost_details?.upstream_inference_cost;
  return upstream == null ? undefined : upstream + (charged ?? 0);
}

export function countsPrompt(usage: ApiUsage): boolean {
  return (usage.prompt_tokens ?? usage.input_tokens) != null;
}

/** Takes in the `usage` of a stream's next event. Later figures are cumulative, and null means unchanged. */
export function updateUsage(sofar: Record<string, unknown>, later: object | null | undefined): void {
  for (const [name, value] of Object.entries(later ?? {})) if (value !== null) sofar[name] = value;
}

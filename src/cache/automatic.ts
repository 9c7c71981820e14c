import {
  type CacheOutcome,
  type CacheProfile,
  expiry,
  isLive,
  type PrefixStep,
  sentBefore,
  type UnreadCause,
} from "./prompt.js";

/** OpenAI's earlier models and DeepSeek report hits in multiples of this. */
export const HIT_STEP = 128;

function roundDown(tokens: number, step: number): number {
  return tokens - (tokens % step);
}

/** The hit on a prompt that shares `shared` tokens with an earlier one, of which `unit` are stored as a whole. */
function hitOn(shared: number, unit: number, profile: CacheProfile): number {
  const { cacheRules, cacheIntervalTokens, cacheMinTokens } = profile;
  const stored = Math.max(roundDown(shared, cacheIntervalTokens), cacheRules === "deepseek" ? unit : 0);
  const hit = cacheRules === "unknown" ? shared : roundDown(stored, HIT_STEP);
  return hit >= cacheMinTokens ? hit : 0;
}

/** The rules of a cache that needs no markers and charges nothing for a write. */
export function readAutomatically(
  steps: readonly PrefixStep[],
  output: readonly PrefixStep[],
  at: number,
  profile: CacheProfile,
): CacheOutcome {
  const total = steps.at(-1)?.end ?? 0;
  const common = steps.findLast(({ prefix }) => prefix.sentAt !== undefined && at <= expiry(profile, prefix.sentAt));
  const unit = steps.findLast((step) => isLive(step, at));
  const read = hitOn(common?.end ?? 0, unit?.end ?? 0, profile);

  const shared = sentBefore(steps);
  let missCause: UnreadCause | undefined;
  if (shared > (common?.end ?? 0)) missCause = "expired";
  else if (shared > 0 && hitOn(shared, shared, profile) === 0) missCause = "below-minimum";

  // DeepSeek's units: the one just read, a prefix that two requests have now shown, the input, and the output.
  const until = expiry(profile, at);
  for (const step of [unit, common, steps.at(-1), output.at(-1)]) {
    if (step) step.prefix.entry = { until, lifetime: "short" };
  }
  const stored = { tokens: hitOn(total, total, profile), until };
  return { uncachedInput: total - read, cacheRead: read, cacheWrite: 0, longWrite: 0, stored, missCause };
}

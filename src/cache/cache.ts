import { readAutomatically } from "./automatic.js";
import { anthropicPlan, openAIPlan, readAtMarkers } from "./markers.js";
import type { CacheOutcome, CacheProfile, CacheRequest, Prefix, PrefixStep, Segment } from "./prompt.js";

export interface PromptCache {
  /** Bills one request and stores what the provider would. Send requests in the order of their times. */
  send(request: CacheRequest): CacheOutcome;
  /** What `send` would bill, with the cache left as it is. */
  preview(request: CacheRequest): CacheOutcome;
}

function walk(from: Prefix, segments: readonly Segment[]): PrefixStep[] {
  let prefix = from;
  let end = 0;
  return segments.map((segment) => {
    prefix.next ??= new Map();
    const known = prefix.next.get(segment.key);
    const next = known ?? {};
    if (!known) prefix.next.set(segment.key, next);
    prefix = next;
    end += segment.tokens;
    return { segment, prefix, end };
  });
}

/** An empty prompt cache that follows a provider's rules. A write can be read at once. */
export function createCache(profile: CacheProfile): PromptCache {
  const root: Prefix = {};

  function bill(steps: readonly PrefixStep[], request: CacheRequest): CacheOutcome {
    const { at, endMarker, output = [] } = request;
    if (profile.cacheRules === "anthropic") return readAtMarkers(steps, anthropicPlan(steps, endMarker), at, profile);
    if (profile.cacheRules === "openai-breakpoints")
      return readAtMarkers(steps, openAIPlan(steps, endMarker), at, profile);
    return readAutomatically(steps, walk(steps.at(-1)?.prefix ?? root, output), at, profile);
  }

  return {
    send(request) {
      const steps = walk(root, request.segments);
      const outcome = bill(steps, request);
      for (const { prefix } of steps) prefix.sentAt = request.at;
      return outcome;
    },
    preview(request) {
      const copies = walk(root, request.segments).map((step) => ({ ...step, prefix: { ...step.prefix } }));
      return bill(copies, { ...request, output: [] });
    },
  };
}

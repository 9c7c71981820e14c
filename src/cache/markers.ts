import {
  type CacheOutcome,
  type CacheProfile,
  type CacheRequest,
  expiry,
  isLive,
  type Lifetime,
  type PrefixStep,
  sentBefore,
  type UnreadCause,
} from "./prompt.js";

export const MAX_MARKERS = 4;
export const LOOK_BACK = 20;
const OPENAI_FIRST_MARKERS = 2;
const OPENAI_LATEST_MARKERS = 50;

interface Marker {
  step: PrefixStep;
  lifetime: Lifetime;
}

/** Where a request stores entries, in order, and where it looks for one. */
interface MarkerPlan {
  writes: Marker[];
  lookUps: Set<PrefixStep>;
}

function explicitMarkers(steps: readonly PrefixStep[]): Marker[] {
  return steps
    .filter(({ segment }) => segment.marker)
    .map((step) => ({ step, lifetime: step.segment.marker ?? "short" }));
}

function withEndMarker(markers: Marker[], step: PrefixStep | undefined, lifetime: Lifetime | "none"): Marker[] {
  if (!step || step.segment.marker || lifetime === "none") return markers;
  return [...markers, { step, lifetime }].sort((a, b) => a.step.end - b.step.end);
}

export function anthropicPlan(steps: readonly PrefixStep[], endMarker: CacheRequest["endMarker"] = "none"): MarkerPlan {
  const blocks = steps.filter(({ segment }) => segment.kind !== "setting");
  const lastCacheable = blocks.findLast(({ segment }) => segment.kind !== "reasoning");
  const writes = withEndMarker(explicitMarkers(blocks), lastCacheable, endMarker);
  const lookUps = new Set<PrefixStep>();
  for (const { step } of writes) {
    let positions = 0;
    for (let index = blocks.lastIndexOf(step); index >= 0 && positions < LOOK_BACK; index--) {
      const block = blocks[index] as PrefixStep;
      const { kind } = block.segment;
      lookUps.add(block);
      // A run of calls is one position, and so is a run of results.
      const inRun = (kind === "tool-call" || kind === "tool-result") && blocks[index - 1]?.segment.kind === kind;
      if (!inRun) positions++;
    }
  }
  return { writes, lookUps };
}

export function openAIPlan(steps: readonly PrefixStep[], endMarker: CacheRequest["endMarker"] = "short"): MarkerPlan {
  const explicit = explicitMarkers(steps);
  const searched = [...explicit.slice(0, OPENAI_FIRST_MARKERS), ...explicit.slice(-OPENAI_LATEST_MARKERS)];
  const lookUps = new Set(searched.map(({ step }) => step));
  if (endMarker === "none") return { writes: explicit.slice(-MAX_MARKERS), lookUps };

  const firstTurn = steps.findIndex(({ segment }) => !["setting", "tools", "system"].includes(segment.kind));
  const opening = steps.findLast(
    ({ segment }, index) => segment.kind === "system" && (firstTurn === -1 || index < firstTurn),
  );
  const eligible = steps.filter((step, index) => {
    const { kind, continued } = step.segment;
    if (kind === "tool-result") return steps[index + 1]?.segment.kind !== kind;
    return kind === "user" ? !continued : step === opening;
  });
  for (const step of eligible.slice(-1 - LOOK_BACK)) lookUps.add(step);
  if (opening) lookUps.add(opening);
  return { writes: withEndMarker(explicit, eligible.at(-1), endMarker).slice(-MAX_MARKERS), lookUps };
}

function whyMissed(
  steps: readonly PrefixStep[],
  { writes }: MarkerPlan,
  { read, at, minimum }: { read: number; at: number; minimum: number },
): UnreadCause | undefined {
  const shared = sentBefore(steps);
  if (shared <= read) return undefined;
  const unread = steps.findLast(({ prefix, end }) => prefix.entry && end > read);
  if (!unread) return shared < minimum ? "below-minimum" : "no-marker";
  if (!isLive(unread, at)) return "expired";
  return writes.some(({ step }) => step.end >= unread.end) ? "beyond-look-back" : "no-marker";
}

/** The rules of a cache that stores entries at markers and nowhere else, and charges for writing them. */
export function readAtMarkers(
  steps: readonly PrefixStep[],
  plan: MarkerPlan,
  at: number,
  profile: CacheProfile,
): CacheOutcome {
  const minimum = profile.cacheMinTokens;
  const hit = steps.findLast((step) => plan.lookUps.has(step) && isLive(step, at));
  const read = hit?.end ?? 0;
  const missCause = whyMissed(steps, plan, { read, at, minimum });

  const writes = plan.writes.filter(({ step }) => step.end >= minimum);
  let stored = { tokens: 0, until: at };
  for (const { step, lifetime: asked } of hit ? [{ step: hit, lifetime: "short" as const }, ...writes] : writes) {
    // An entry that is only renewed keeps the lifetime that was paid for.
    const lifetime = (step.end <= read && isLive(step, at) && step.prefix.entry?.lifetime) || asked;
    const until = expiry(profile, at, lifetime);
    step.prefix.entry = { until, lifetime };
    if (step.end >= stored.tokens) stored = { tokens: step.end, until };
  }
  const longEnd = writes.findLast(({ lifetime }) => lifetime === "long")?.step.end ?? 0;
  return {
    uncachedInput: (steps.at(-1)?.end ?? 0) - stored.tokens,
    cacheRead: read,
    cacheWrite: stored.tokens - read,
    longWrite: Math.max(0, longEnd - read),
    stored,
    missCause,
  };
}

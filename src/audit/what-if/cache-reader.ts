import { createCache } from "../../cache/cache.js";
import { LOOK_BACK } from "../../cache/markers.js";
import type { CacheProfile, Lifetime, Segment } from "../../cache/prompt.js";
import { loggedProfile } from "../logged-model.js";
import type { ReplayBlock } from "./blocks.js";
import type { ReplayContext } from "./context.js";

/** Hosted caches were seen to hit in steps of 128 tokens, whatever their documented interval. */
const OBSERVED_INTERVAL = 128;

/** Where the turns start that a provider may look back over for an entry. It counts their blocks, so they stay apart. */
function lookBackStart(blocks: readonly ReplayBlock[], earliest: number): number {
  let start = blocks.length;
  for (let turns = 0; start > earliest && turns <= LOOK_BACK; ) if (blocks[--start]?.kind === "assistant") turns++;
  return start;
}

/** An earlier request that the context still starts with. */
interface Sent {
  model: string;
  blocks: number;
  /** When it was last sent or read. */
  at: number;
}

/**
 * Asks the cache model how much of each request it would read. Sending it every message of every request would take
 * quadratic time. So each request gets a new cache that has seen only the two earlier requests that can matter, the
 * previous one and the last that is still intact, and what they share with it is joined into a few segments.
 */
export class CacheReader {
  private readonly profiles = new Map<string, CacheProfile>();
  private readonly sent: Sent[] = [];

  constructor(private readonly headTokens: number) {}

  read(context: ReplayContext, model: string, at: number, lifetime: Lifetime): number {
    const { sent } = this;
    const { blocks } = context;
    const previous = sent.at(-1);
    const edited = Math.min(context.takeEdit(), blocks.length);
    while ((sent.at(-1)?.blocks ?? 0) > edited) sent.pop();
    const intact = sent.findLast((request) => request.model === model);

    const cache = createCache(this.profileOf(model));
    const joined = (from: number, to: number): Segment[] =>
      to > from
        ? [{ key: `${from}`, kind: "user", tokens: context.tokensBefore(to) - context.tokensBefore(from) }]
        : [];
    const stored = intact?.blocks ?? 0;
    const apart = lookBackStart(blocks, stored);
    const shared = Math.min(edited, apart);
    const head: Segment = { key: "head", kind: "system", tokens: this.headTokens, marker: lifetime };
    const segments = [head, ...joined(0, stored)];
    const newest = blocks.slice(apart).map(({ segment }) => segment);
    if (intact)
      cache.send({ segments, at: intact.at, endMarker: lifetime, output: apart === stored ? newest.slice(0, 1) : [] });
    segments.push(...joined(stored, shared));
    if (previous && previous !== intact && previous.model === model) {
      const gone: Segment = { key: "edited", kind: "user", tokens: 1 };
      const unchanged = newest.slice(0, Math.max(0, edited - apart));
      cache.send({ segments: [...segments, ...unchanged, gone], at: previous.at, endMarker: lifetime });
    }
    segments.push(...joined(shared, apart), ...newest);
    const { cacheRead } = cache.send({ segments, at, endMarker: lifetime });

    if (intact && cacheRead >= this.headTokens + context.tokensBefore(stored)) intact.at = at;
    sent.push({ model, blocks: blocks.length, at });
    return cacheRead;
  }

  private profileOf(model: string): CacheProfile {
    const profile = this.profiles.get(model) ?? { ...loggedProfile(model), cacheIntervalTokens: OBSERVED_INTERVAL };
    this.profiles.set(model, profile);
    return profile;
  }
}

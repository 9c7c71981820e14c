import { createCache, type PromptCache } from "../../cache/cache.js";
import { type Segment, tokensOf } from "../../cache/prompt.js";
import type { Usage } from "../../models/usage.js";
import { followsIdle, lifetimeSeconds } from "../billed-turns.js";
import { loggedProfile } from "../logged-model.js";
import type { ReplayBlock } from "./blocks.js";
import type { Policy } from "./policy.js";
import type { ReadEnd, ReplayScript, ReplayStep } from "./steps.js";

/** Hosted caches were seen to hit in steps of 128 tokens, whatever their documented interval. */
const OBSERVED_INTERVAL = 128;

function tokensUpTo(end: ReadEnd, context: readonly ReplayBlock[], headTokens: number): number {
  if ("tokens" in end) return end.tokens;
  let tokens = headTokens;
  for (const { kind, position, tokens: size } of context) {
    if (position < end.position) tokens += size;
    else if (position === end.position && kind !== "summary") tokens += Math.round(size * end.share);
  }
  return tokens;
}

/** The cache model, held to the log: a read stops where the recorded one did, unless the policy removes the reason. */
export class AnchoredCache {
  private readonly caches = new Map<string, PromptCache>();
  private readonly chargesWrites: Set<string>;
  private readonly caching: Set<string>;
  private clock = 0;

  constructor(
    private readonly script: ReplayScript,
    private readonly policy: Policy,
  ) {
    const modelsWith = (part: keyof Usage): Set<string> =>
      new Set(script.steps.filter(({ request }) => request.usage[part] > 0).map(({ request }) => request.model));
    this.chargesWrites = modelsWith("cacheWrite");
    this.caching = new Set([...this.chargesWrites, ...modelsWith("cacheRead")]);
  }

  isLongLived(step: ReplayStep): boolean {
    return this.policy.lifetime ? this.policy.lifetime === "long" : step.longLived;
  }

  send(index: number, context: readonly ReplayBlock[]): { usage: Usage; longWrite: number } {
    const step = this.script.steps[index] as ReplayStep;
    const { usage: recorded, model, longWrite = 0 } = step.request;
    const prompt = this.script.headTokens + tokensOf(context);
    // What warmed the first request, or keeps the system prompt warm, is outside the log.
    const firstAsRecorded = index === 0 && context.every((message, at) => message === step.newBlocks[at]);
    const warm = firstAsRecorded ? recorded.cacheRead : Math.min(recorded.cacheRead, this.script.headTokens);
    const cacheRead = Math.min(Math.max(this.modelRead(index, context), warm), this.limit(step, context), prompt);
    const unread = prompt - cacheRead;
    const uncachedInput = this.chargesWrites.has(model) ? Math.min(recorded.uncachedInput, unread) : unread;
    const cacheWrite = unread - uncachedInput;
    const asRecorded = this.policy.lifetime === undefined && recorded.cacheWrite > 0;
    const longShare = asRecorded ? longWrite / recorded.cacheWrite : Number(this.isLongLived(step));
    return {
      usage: { uncachedInput, cacheRead, cacheWrite, output: recorded.output },
      longWrite: cacheWrite * longShare,
    };
  }

  /** The most that this turn can read. */
  private limit(step: ReplayStep, context: readonly ReplayBlock[]): number {
    const cold = followsIdle(step, this.isLongLived(step));
    const wasCold = followsIdle(step, step.longLived);
    if (cold && !wasCold) return 0;
    const folds = step.folded !== undefined && this.policy.maintain === "as-recorded";
    const hadReason = wasCold || step.folded !== undefined;
    const hasReason = cold || folds || step.modelChanged || step.entry.change === "setting-changed";
    if (hadReason && !hasReason && this.caching.has(step.request.model)) return Number.POSITIVE_INFINITY;
    return tokensUpTo(step.readEnd, context, this.script.headTokens);
  }

  private modelRead(index: number, context: readonly ReplayBlock[]): number {
    const step = this.script.steps[index] as ReplayStep;
    const { model } = step.request;
    const cache =
      this.caches.get(model) ?? createCache({ ...loggedProfile(model), cacheIntervalTokens: OBSERVED_INTERVAL });
    this.caches.set(model, cache);
    // The marker's lifetime has to cover the pause that follows.
    const lifetime = this.isLongLived(this.script.steps[index + 1] ?? step) ? "long" : "short";
    // A lifetime is only a floor. Whether the newest entry outlived a pause is for the log to say, in `limit`.
    this.clock += Math.floor(1000 * Math.min(step.pauseSeconds ?? 0, lifetimeSeconds(model, this.isLongLived(step))));
    const head: Segment = { key: "head", kind: "system", tokens: this.script.headTokens, marker: lifetime };
    const segments = [head, ...context.map(({ segment }) => segment)];
    const output = this.script.steps[index + 1]?.newBlocks.slice(0, 1).map(({ segment }) => segment);
    return cache.send({ segments, at: this.clock, endMarker: lifetime, output }).cacheRead;
  }
}

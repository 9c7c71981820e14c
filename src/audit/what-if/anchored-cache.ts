import type { Lifetime } from "../../cache/prompt.js";
import type { Usage } from "../../models/usage.js";
import { followsIdle, lifetimeSeconds } from "../billed-turns.js";
import { CacheReader } from "./cache-reader.js";
import type { ReplayContext } from "./context.js";
import type { ReadEnd, ReplayScript, ReplayStep } from "./steps.js";

function tokensUpTo(end: ReadEnd, context: ReplayContext, headTokens: number): number {
  if ("tokens" in end) return end.tokens;
  const index = context.indexAtPosition(end.position);
  const ending = context.blocks[index];
  const isPartlyRead = ending?.position === end.position && ending.kind !== "summary";
  return headTokens + context.tokensBefore(index) + (isPartlyRead ? Math.round(ending.tokens * end.share) : 0);
}

/** What a policy did just before a request. */
export interface Maintenance {
  /** It made the log's own folds. */
  asLogged: boolean;
  /** It changed the context in any way. */
  edited: boolean;
  /** After a compaction of its own, as much as the agent's own compactions go on to read. */
  mostRead: number;
}

/** The cache model, held to the log: a read stops where the recorded one did, unless the policy removes the reason. */
export class AnchoredCache {
  private readonly reader: CacheReader;
  private readonly chargesWrites = new Set<string>();
  private readonly caching = new Set<string>();
  private clock = 0;

  constructor(
    private readonly script: ReplayScript,
    private readonly lifetime: Lifetime | undefined,
  ) {
    this.reader = new CacheReader(script.headTokens);
    for (const { request } of script.steps) {
      if (request.usage.cacheWrite > 0) this.chargesWrites.add(request.model);
      if (request.usage.cacheWrite + request.usage.cacheRead > 0) this.caching.add(request.model);
    }
  }

  isLongLived(step: ReplayStep): boolean {
    return this.lifetime ? this.lifetime === "long" : step.longLived;
  }

  isCold(step: ReplayStep): boolean {
    return followsIdle(step, this.isLongLived(step));
  }

  send(step: ReplayStep, context: ReplayContext, done: Maintenance): { usage: Usage; longWrite: number } {
    const { usage: recorded, model, longWrite = 0 } = step.request;
    const { headTokens, steps } = this.script;
    const prompt = headTokens + context.tokens;
    const long = this.isLongLived(step);
    // A lifetime is only a floor. Whether the newest entry outlived a pause is for the log to say, in `limit`.
    this.clock += Math.floor(1000 * Math.min(step.pauseSeconds ?? 0, lifetimeSeconds(model, long)));
    const modelled = this.reader.read(context, model, this.clock, long ? "long" : "short");
    // What warmed the first request, or keeps the system prompt warm, is outside the log.
    const warm = step === steps[0] && !done.edited ? recorded.cacheRead : Math.min(recorded.cacheRead, headTokens);
    const cacheRead = Math.min(Math.max(modelled, warm), this.limit(step, context, done), done.mostRead, prompt);
    const unread = prompt - cacheRead;
    const uncachedInput = this.chargesWrites.has(model) ? Math.min(recorded.uncachedInput, unread) : unread;
    const cacheWrite = unread - uncachedInput;
    const longShare = !this.lifetime && recorded.cacheWrite > 0 ? longWrite / recorded.cacheWrite : Number(long);
    return {
      usage: { uncachedInput, cacheRead, cacheWrite, output: recorded.output },
      longWrite: cacheWrite * longShare,
    };
  }

  /** The most that this turn can read. */
  private limit(step: ReplayStep, context: ReplayContext, { asLogged }: Maintenance): number {
    const cold = this.isCold(step);
    const wasCold = followsIdle(step, step.longLived);
    if (cold && !wasCold) return 0;
    const hadReason = wasCold || step.folds !== undefined;
    const hasReason = cold || asLogged || step.settingsChanged;
    if (hadReason && !hasReason && this.caching.has(step.request.model)) return Number.POSITIVE_INFINITY;
    return tokensUpTo(step.readEnd, context, this.script.headTokens);
  }
}

import { costAt, totalOf } from "../../models/prices.js";
import { addUsage, NO_USAGE, promptTokens, type Usage } from "../../models/usage.js";
import { loggedProfile } from "../logged-model.js";
import { AnchoredCache, type Maintenance } from "./anchored-cache.js";
import { isResult, pruned } from "./blocks.js";
import { ReplayContext } from "./context.js";
import type { FoldShape } from "./fold-shape.js";
import { type RereadCharge, rereadTokensAfter, rereadTokensAfterPrune } from "./forgetting.js";
import {
  checkedAction,
  oldResultsEnd,
  type PlannedCompaction,
  planCompaction,
  prune,
  summaryRequestUsage,
} from "./maintain.js";
import type { Plan } from "./plans.js";
import { Rereading } from "./rereading.js";
import type { LoggedFolds, ReplayScript, ReplayStep } from "./steps.js";

/** A trigger waits until a compaction would leave at most this share of the prompt, or it would fire on every turn. */
const MOST_LEFT = 0.9;

/** What a transcript's turns come to under one plan. */
export interface Replay {
  /** Of the turns, without the summarising calls. */
  usage: Usage;
  /** The turns, the summarising calls and the re-reads. */
  costUsd: number;
  summariesUsd: number;
  rereadsUsd: number;
  /** Compactions and prunes. */
  folds: number;
  compactions: number;
  peakTokens: number;
  /** False if a prompt would be longer than the model's window and than any that the log shows. */
  fitsWindow: boolean;
  /** One more request of average size, which fetches a tool result of average size that later requests then carry. */
  oneRereadUsd: number;
}

/** How the agent behaves at a compaction, as its logs show. */
export interface Behaviour {
  shape: FoldShape;
  charge: RereadCharge;
}

class Replayer {
  private readonly context = new ReplayContext();
  private readonly cache: AnchoredCache;
  private readonly rereading: Rereading;
  private readonly total = { folds: 0, compactions: 0, summariesUsd: 0, peakTokens: 0, fitsWindow: true };
  private done: Maintenance = { asLogged: false, edited: false, mostRead: 0 };
  private lastPrompt = 0;
  /** The built-in pruning has cleared every result before this position. */
  private prunedUpTo = 0;

  constructor(
    private readonly script: ReplayScript,
    private readonly plan: Plan,
    private readonly behaviour: Behaviour,
  ) {
    this.cache = new AnchoredCache(script, plan.lifetime);
    this.rereading = new Rereading(behaviour.charge);
  }

  run(): Replay {
    const { script, context, rereading, total } = this;
    let usage = { ...NO_USAGE };
    let [turnsUsd, requestsUsd, writeRates, carriedUsd, results, resultTokens] = [0, 0, 0, 0, 0, 0];
    for (const step of script.steps) {
      if (step.shrunk) context.shrink(step.shrunk);
      for (const block of step.newBlocks) {
        context.push(rereading.settle(block));
        if (!isResult(block)) continue;
        results++;
        resultTokens += block.tokens;
      }
      this.maintain(step);
      const sent = this.cache.send(step, context, this.done);
      const prompt = promptTokens(sent.usage);
      const rates = step.ratesAt(prompt);
      const usdPerRequest = prompt * rates.cacheRead + sent.usage.output * rates.output;
      usage = addUsage(usage, sent.usage);
      turnsUsd += totalOf(costAt(rates, sent.usage, sent.longWrite));
      rereading.bill(rates, usdPerRequest);
      this.lastPrompt = prompt;
      total.peakTokens = Math.max(total.peakTokens, prompt);
      if (prompt > script.peakTokens) total.fitsWindow &&= prompt <= loggedProfile(step.request.model).window;
      requestsUsd += usdPerRequest;
      writeRates += rates.cacheWrite;
      carriedUsd += context.resultTokens * rates.cacheRead;
    }
    const perResult = 1 / Math.max(1, results);
    return {
      ...total,
      usage,
      costUsd: turnsUsd + total.summariesUsd + rereading.requestsUsd,
      rereadsUsd: Math.max(0, rereading.requestsUsd + rereading.tokensUsd),
      oneRereadUsd:
        (requestsUsd + writeRates * resultTokens * perResult) / script.steps.length + carriedUsd * perResult,
    };
  }

  private maintain(step: ReplayStep): void {
    const { plan, context, script } = this;
    this.done = { asLogged: false, edited: false, mostRead: Number.POSITIVE_INFINITY };
    if (step.folds) this.followLog(step, step.folds);
    const prompt = script.headTokens + context.tokens;
    if (prompt > (plan.triggerTokens ?? Number.POSITIVE_INFINITY)) {
      const planned = planCompaction(context, this.behaviour.shape, plan, step.turn);
      if (planned && script.headTokens + planned.leftTokens <= MOST_LEFT * prompt) this.compact(step, planned);
    }
    if (plan.prune === "always" || (plan.prune && this.cache.isCold(step))) {
      const [start, end] = [context.indexAtPosition(this.prunedUpTo), oldResultsEnd(context)];
      this.prunedUpTo = Math.max(this.prunedUpTo, end);
      this.prune(() => prune(context, (block) => isResult(block) && block.position < end, start));
    }
    if (plan.maintain) this.ask(step, plan.maintain);
  }

  private followLog(step: ReplayStep, folds: LoggedFolds): void {
    const { plan, context, total } = this;
    const { shape, charge } = this.behaviour;
    if (plan.logged === "kept") {
      const cleared = new Set(context.blocks.flatMap(({ kind, position }) => (kind === "pruned" ? [position] : [])));
      context.replace(
        folds.context.map((block) => (isResult(block) && cleared.has(block.position) ? pruned(block) : block)),
      );
      total.folds += folds.count;
      total.compactions += folds.compactions;
      total.summariesUsd += folds.summaryUsd;
      this.rereading.compacted();
      this.done.asLogged = true;
      return;
    }
    if (folds.compactions > 0) this.rereading.add(-rereadTokensAfter(charge, shape, shape));
    if (plan.logged === "dropped") return;
    if (folds.count > folds.compactions && prune(context, ({ position }) => folds.pruned.has(position))) total.folds++;
    if (folds.compactions === 0 || (!folds.manual && plan.triggerTokens !== undefined)) return;
    const planned = planCompaction(context, shape, plan, step.turn);
    if (planned) this.compact(step, planned);
  }

  private ask(step: ReplayStep, maintain: NonNullable<Plan["maintain"]>): void {
    const { context } = this;
    const returned = maintain({
      messages: context.blocks.slice(),
      tokens: this.script.headTokens + context.tokens,
      pauseSeconds: step.pauseSeconds ?? 0,
      cold: this.cache.isCold(step),
    });
    const action = returned && checkedAction(returned, this.plan.name, step.turn);
    if (action?.type === "prune") {
      const chosen = new Set(action.messages);
      this.prune(() => prune(context, (block) => chosen.has(block)));
    } else if (action) {
      const sizes = { tailTokens: action.keepTokens, summaryTokens: action.summaryTokens };
      const planned = planCompaction(context, this.behaviour.shape, sizes, step.turn);
      if (planned) this.compact(step, planned);
    }
  }

  private prune(clear: () => boolean): void {
    const before = this.context.tokens;
    if (!clear()) return;
    this.total.folds++;
    this.done.edited = true;
    this.rereading.add(rereadTokensAfterPrune(this.behaviour.charge, before - this.context.tokens));
  }

  private compact(step: ReplayStep, planned: PlannedCompaction): void {
    const { context, cache, total } = this;
    const { shape, charge } = this.behaviour;
    const { agent, headTokens } = this.script;
    const state = { cachedTokens: this.lastPrompt, cold: cache.isCold(step) };
    const usage = summaryRequestUsage(context, planned, { agent, shape, headTokens }, state);
    const longWrite = cache.isLongLived(step) ? usage.cacheWrite : 0;
    const rates = step.ratesAt(promptTokens(usage));
    total.summariesUsd += totalOf(costAt(rates, usage, longWrite));
    this.rereading.rework(shape.summaryTokens - planned.summaryTokens, rates);
    total.folds++;
    total.compactions++;
    context.replace([planned.summary, ...context.blocks.slice(planned.cut)]);
    this.rereading.compacted();
    this.rereading.add(rereadTokensAfter(charge, planned, shape));
    this.done = { ...this.done, edited: true, mostRead: Math.round(headTokens * shape.headReadShare) };
  }
}

export function replay(script: ReplayScript, plan: Plan, behaviour: Behaviour): Replay {
  return new Replayer(script, plan, behaviour).run();
}

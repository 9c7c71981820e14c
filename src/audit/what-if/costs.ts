import type { Lifetime } from "../../cache/prompt.js";
import { groupBy } from "../../group.js";
import { totalOf } from "../../models/prices.js";
import type { Usage } from "../../models/usage.js";
import { median } from "../../stats/median.js";
import { sum } from "../../stats/sum.js";
import type { Log } from "../../transcripts/log.js";
import { canSetLifetime } from "../agents/agents.js";
import { billedTurns } from "../billed-turns.js";
import { loggedProfile } from "../logged-model.js";
import { Pricing } from "../pricing.js";
import { type FoldShape, typicalShape } from "./fold-shape.js";
import type { RereadCharge } from "./forgetting.js";
import { type Plan, RECORDED } from "./plans.js";
import { type Replay, replay } from "./replay.js";
import { type ReplayScript, scriptOf } from "./steps.js";

export interface PolicyCost {
  policy: string;
  /** The turns, the summarising calls and the re-reads. */
  costUsd: number;
  summariesUsd: number;
  /** What the agent would fetch again after the folds that this policy adds to the log's number. */
  rereadsUsd: number;
  /** Whether it makes the log's own compactions and prunes. Otherwise it replays the turns without them. */
  keepsLoggedFolds: boolean;
  /** What it would take off the log's bill. Negative if this one costs more. */
  savedUsd: number;
  /** How many more re-reads of dropped tool results would cancel the saving. Null if it saves or drops nothing. */
  rereadsToCancel: number | null;
  /** Compactions and prunes. */
  folds: number;
  compactions: number;
  peakTokens: number;
  fitsWindow: boolean;
  /** Of the turns, without the summarising calls. */
  usage: Usage;
}

export interface WhatIf {
  evidence: "simulated";
  /** The bill of the replayed turns. Sub-agents and abandoned branches are not among them. */
  billedUsd: number;
  /** The same turns replayed under the recorded policy, as a check on the accounting. */
  replayedUsd: number;
  /** What each added fold is charged. */
  rereadCharge: RereadCharge;
  /** Cheapest first, the recorded policy among them. */
  policies: PolicyCost[];
  /** Lines of the log that could not be read, and so are not priced. */
  warnings: string[];
}

/** A log that is ready to be replayed, which has to wait until all the logs have shown how the agent compacts. */
export interface Prepared {
  format: string;
  script: ReplayScript;
  billedUsd: number;
  warnings: string[];
  /** The cache lifetimes that its provider offers and that it does not already use throughout. */
  otherLifetimes: Lifetime[];
  canSetLifetime: boolean;
}

/** The reason is given if a log has no what-if. */
export function prepare(log: Log): Prepared | string {
  const turns = [...billedTurns(log.entries)];
  const pricing = new Pricing(log.requests);
  const model = turns.at(-1)?.request.model;
  if (model === undefined) return "the log has no usage";
  if (turns.every(({ request }) => request.cacheUnreported)) return "the log has no cache figures";
  const unpriced = turns.find(({ request }) => !pricing.rates(request));
  if (unpriced) return `there are no prices for ${unpriced.request.model}`;
  const hasLong = turns.some(({ request }) => loggedProfile(request.model).cacheLongLifetimeSeconds !== null);
  const usesLong = turns.some(({ request }) => request.longWrite);
  return {
    format: log.format,
    script: scriptOf(log, turns, pricing),
    billedUsd: sum(turns.map(({ request }) => totalOf(pricing.parts(request) as Usage))),
    warnings: log.warnings,
    otherLifetimes: hasLong ? ["long", ...(usesLong ? (["short"] as const) : [])] : [],
    canSetLifetime: !log.isSubAgent && canSetLifetime(log.format, model),
  };
}

/** Each log's compactions are like its own or, if it has none, like those in the same agent's other logs. */
export function shapesOf(logs: readonly Prepared[]): Map<Prepared, FoldShape> {
  return new Map(
    [...groupBy(logs, ({ format }) => format).values()].flatMap((same) => {
      const pooled = typicalShape(
        same.flatMap(({ script }) => script.shapes),
        same[0].script.agent,
      );
      return same.map((log): [Prepared, FoldShape] => {
        const { shapes, agent } = log.script;
        return [log, shapes.length > 0 ? typicalShape(shapes, agent) : pooled];
      });
    }),
  );
}

/** The typical size of the first prompt after a compaction. */
export function sizeAfterCompaction(shapes: ReadonlyMap<Prepared, FoldShape>): number {
  return (
    median(
      Array.from(shapes, ([{ script }, shape]) => script.headTokens + shape.tailTokens + shape.besideTailTokens),
    ) ?? 0
  );
}

/** A log under the recorded plan and each of `plans`. */
export function priceLog(log: Prepared, plans: readonly Plan[], shape: FoldShape, charge: RereadCharge): WhatIf {
  const { script, billedUsd, warnings } = log;
  const recorded = replay(script, RECORDED, { shape, charge });
  const unbilledUsd = sum(script.steps.map(({ folds }) => (folds && !folds.summaryLogged ? folds.summaryUsd : 0)));
  const unfolded = new Map<Plan["lifetime"], Replay>([[undefined, recorded]]);

  function replayOnce(plan: Plan): Replay {
    // Most logs are short, and are the same under every trigger that they never reach.
    const neverFolds =
      recorded.folds === 0 && !plan.prune && !plan.maintain && (plan.triggerTokens ?? Infinity) >= recorded.peakTokens;
    const replayed = (neverFolds && unfolded.get(plan.lifetime)) || replay(script, plan, { shape, charge });
    if (neverFolds) unfolded.set(plan.lifetime, replayed);
    return replayed;
  }

  const policies = [RECORDED, ...plans].map((plan): PolicyCost => {
    const { oneRereadUsd, ...figures } = plan === RECORDED ? recorded : replayOnce(plan);
    const keepsLoggedFolds = plan.logged === "kept";
    // A call that the bill leaves out can offset the policy's own calls, but dropping it takes nothing off that bill.
    const savedUsd = recorded.costUsd - figures.costUsd - Math.max(0, unbilledUsd - figures.summariesUsd);
    const drops = figures.folds > (keepsLoggedFolds ? recorded.folds : 0);
    const rereadsToCancel = drops && savedUsd > 0 && oneRereadUsd > 0 ? Math.ceil(savedUsd / oneRereadUsd) : null;
    return { policy: plan.name, savedUsd, rereadsToCancel, keepsLoggedFolds, ...figures };
  });
  policies.sort((a, b) => a.costUsd - b.costUsd);
  const replayedUsd = recorded.costUsd - recorded.summariesUsd;
  return { evidence: "simulated", billedUsd, replayedUsd, rereadCharge: charge, policies, warnings };
}

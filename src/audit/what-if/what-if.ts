import { InputError } from "../../errors.js";
import { totalOf } from "../../models/prices.js";
import type { Usage } from "../../models/usage.js";
import type { Log } from "../../transcripts/log.js";
import { readLog } from "../../transcripts/read.js";
import { locate } from "../../transcripts/samples.js";
import { type BilledTurn, billedTurns } from "../billed-turns.js";
import { loggedProfile } from "../logged-model.js";
import { lossesOf } from "../losses/losses.js";
import { Pricing } from "../pricing.js";
import { chargeRereads, type RereadCharge, rereadCharge } from "./forgetting.js";
import { BUILT_IN_POLICIES, type Policy, RECORDED } from "./policy.js";
import { type Replay, replay } from "./replay.js";
import { scriptOf } from "./steps.js";

/** Every request holds the whole context, so the work grows with the square of the turns. */
export const MOST_TURNS = 5000;

export interface PolicyCost {
  policy: string;
  /** The turns, the summarising calls and the re-reads. */
  costUsd: number;
  summariesUsd: number;
  /** What the agent would fetch again after the folds that this policy adds to the log's number. */
  rereadsUsd: number;
  /** Whether it makes the log's own compactions and prunes. Otherwise it replays the turns without them. */
  keepsLoggedFolds: boolean;
  /** Against the recorded policy with its summarising calls. Negative if this one costs more. */
  savedUsd: number;
  /** How many more re-reads of dropped tool results would cancel the saving. Null if it saves or drops nothing. */
  rereadsToCancel: number | null;
  folds: number;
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

function whyNot(turns: readonly BilledTurn[], pricing: Pricing): string | undefined {
  if (turns.length === 0) return "the log has no usage";
  if (turns.length > MOST_TURNS) return `the log is over the limit of ${MOST_TURNS} turns`;
  if (turns.every(({ request }) => request.cacheUnreported)) return "the log has no cache figures";
  const unpriced = turns.find(({ request }) => !pricing.rates(request));
  return unpriced && `there are no prices for ${unpriced.request.model}`;
}

/** A log's turns under each policy, before forgetting is charged. */
export interface Replays {
  billedUsd: number;
  recorded: Replay;
  others: [Policy, Replay][];
  warnings: string[];
}

/** The replays of a log that has been read, or the reason why it has none. */
export function replayPolicies(log: Log, own?: readonly Policy[]): Replays | string {
  const turns = [...billedTurns(log.entries)];
  const pricing = new Pricing(log.requests);
  const reason = whyNot(turns, pricing);
  if (reason) return reason;
  const hasLongLifetime = turns.some(({ request }) => loggedProfile(request.model).cacheLongLifetimeSeconds !== null);
  const policies = own ?? BUILT_IN_POLICIES.filter(({ lifetime }) => hasLongLifetime || lifetime !== "long");
  const script = scriptOf(log, turns);
  return {
    billedUsd: turns.reduce((sum, { request }) => sum + totalOf(pricing.parts(request) as Usage), 0),
    recorded: replay(script, RECORDED, pricing),
    others: policies.map((policy) => [policy, replay(script, policy, pricing)]),
    warnings: log.warnings,
  };
}

/** Ranks the policies. This is a step of its own because the charge is known only once every log has been read. */
export function rankPolicies({ billedUsd, recorded, others, warnings }: Replays, rereadCharge: RereadCharge): WhatIf {
  const costs = [[RECORDED, recorded] as const, ...others].map(([policy, replayed]): PolicyCost => {
    const { turnsUsd, rereadUsd, replayedFolds, ...figures } = replayed;
    const keepsLoggedFolds = policy.maintain === "as-recorded";
    const rereadsUsd = chargeRereads(replayedFolds, recorded.replayedFolds, rereadCharge);
    const costUsd = turnsUsd + figures.summariesUsd + rereadsUsd;
    const savedUsd = recorded.turnsUsd + recorded.summariesUsd - costUsd;
    const drops = figures.folds > 0 && !keepsLoggedFolds;
    const rereadsToCancel = drops && savedUsd > 0 && rereadUsd > 0 ? Math.ceil(savedUsd / rereadUsd) : null;
    return { policy: policy.name, costUsd, savedUsd, rereadsUsd, rereadsToCancel, keepsLoggedFolds, ...figures };
  });
  costs.sort((a, b) => a.costUsd - b.costUsd);
  return { evidence: "simulated", billedUsd, replayedUsd: recorded.turnsUsd, rereadCharge, policies: costs, warnings };
}

/**
 * What a transcript's turns and pauses would have cost under other policies, had the agent acted the same but for re-reads.
 * Without `policies`, the built-in ones are priced. The recorded policy always is.
 */
export async function whatIf(pathOrSample: string, options: { policies?: readonly Policy[] } = {}): Promise<WhatIf> {
  const { path } = locate(pathOrSample);
  const log = await readLog(path, { keepText: "if-it-fits" });
  const result = replayPolicies(log, options.policies);
  if (typeof result === "string") throw new InputError(`${path}: no what-if, because ${result}.`);
  const losses = lossesOf(log);
  return rankPolicies(result, rereadCharge(typeof losses === "string" ? [] : [losses]));
}
